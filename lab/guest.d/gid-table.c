/* Prints the GID table of DEVICE on one line, as INDEX=ADDRESS, with the one query that cannot move a GID.
 * Given +ADDRESS or -ADDRESS, it first waits until that address is in the table, or out of it.
 * Given "follow", it prints the table again after every event. */
#include <arpa/inet.h>
#include <err.h>
#include <infiniband/verbs.h>
#include <stdio.h>
#include <string.h>

enum { SLOTS = 64 };

static const char *address(const struct ibv_gid_entry *entry) {
    static char text[INET6_ADDRSTRLEN];
    inet_ntop(AF_INET6, entry->gid.raw, text, sizeof text);
    return strchr(text, '.') ? strrchr(text, ':') + 1 : text;
}

static int contains(const struct ibv_gid_entry *table, ssize_t filled, const char *wanted) {
    for (ssize_t i = 0; i < filled; i++) {
        if (strcmp(address(&table[i]), wanted) == 0) return 1;
    }
    return 0;
}

static void print(const struct ibv_gid_entry *table, ssize_t filled) {
    for (ssize_t i = 0; i < filled; i++) printf("%s%u=%s", i ? " " : "", table[i].gid_index, address(&table[i]));
    putchar('\n');
    fflush(stdout);
}

int main(int count, char **arguments) {
    if (count < 2 || count > 3) errx(2, "usage: gid-table DEVICE [+ADDRESS|-ADDRESS|follow]");
    struct ibv_context *context = NULL;
    for (struct ibv_device **each = ibv_get_device_list(NULL); each && *each; each++) {
        if (strcmp((*each)->name, arguments[1]) == 0) context = ibv_open_device(*each);
    }
    if (!context) errx(1, "cannot open %s", arguments[1]);

    const char *wish = arguments[2];
    for (;;) {
        struct ibv_gid_entry table[SLOTS];
        ssize_t filled = ibv_query_gid_table(context, table, SLOTS, 0);
        if (filled < 0) errx(1, "ibv_query_gid_table: %s", strerror(-filled));
        if (wish && strcmp(wish, "follow") == 0) {
            print(table, filled);
        } else if (!wish || contains(table, filled, wish + 1) == (wish[0] == '+')) {
            print(table, filled);
            return 0;
        }
        struct ibv_async_event event;
        if (ibv_get_async_event(context, &event)) err(1, "ibv_get_async_event");
        ibv_ack_async_event(&event);
    }
}
