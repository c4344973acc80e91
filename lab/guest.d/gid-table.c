/* Prints the GID table of DEVICE on one line, as INDEX=ADDRESS, with the one query that cannot move a GID.
 * Given +ADDRESS or -ADDRESS, it first waits until that address is in the table, or out of it. */
#include <arpa/inet.h>
#include <err.h>
#include <infiniband/verbs.h>
#include <stdio.h>
#include <string.h>

enum { SLOTS = 1024 };

static const char *address(const struct ibv_gid_entry *entry) {
    static char text[INET6_ADDRSTRLEN];
    inet_ntop(AF_INET6, entry->gid.raw, text, sizeof text);
    return strchr(text, '.') ? strrchr(text, ':') + 1 : text;
}

int main(int count, char **arguments) {
    if (count < 2 || count > 3) errx(2, "usage: gid-table DEVICE [+ADDRESS|-ADDRESS]");
    struct ibv_context *context = NULL;
    for (struct ibv_device **each = ibv_get_device_list(NULL); each && *each; each++) {
        if (strcmp((*each)->name, arguments[1]) == 0) context = ibv_open_device(*each);
    }
    if (!context) errx(1, "cannot open %s", arguments[1]);

    static struct ibv_gid_entry table[SLOTS];
    ssize_t filled;
    for (;;) {
        filled = ibv_query_gid_table(context, table, SLOTS, 0);
        if (filled < 0) errx(1, "ibv_query_gid_table: %s", strerror(-filled));
        if (count == 2) break;
        int present = 0;
        for (ssize_t i = 0; i < filled; i++) present |= strcmp(address(&table[i]), arguments[2] + 1) == 0;
        if (present == (arguments[2][0] == '+')) break;
        struct ibv_async_event event;
        if (ibv_get_async_event(context, &event)) err(1, "ibv_get_async_event");
        ibv_ack_async_event(&event);
    }
    for (ssize_t i = 0; i < filled; i++) printf("%s%u=%s", i ? " " : "", table[i].gid_index, address(&table[i]));
    putchar('\n');
}
