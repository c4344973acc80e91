/* Plays a job. It opens DEVICE, connects a queue pair to itself through GID INDEX, says so, and stays until killed.
 * Without INDEX it only opens the device. SIGUSR1 puts the queue pair into the error state.
 * On failure the exit status is errno, which is 61 (ENODATA) for an empty slot. */
#include <err.h>
#include <errno.h>
#include <infiniband/verbs.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { PORT = 1 };

static struct ibv_context *context;
static sigset_t failure;

static void need(int success, const char *step) {
    if (!success) err(errno, "%s", step);
}

static void change(struct ibv_qp *pair, struct ibv_qp_attr to, int fields) {
    errno = ibv_modify_qp(pair, &to, IBV_QP_STATE | fields);
    need(errno == 0, "ibv_modify_qp");
}

/* Runs on a thread of its own, as in NCCL, so the kernel lists the queue pair under an id that is not the pid. */
static void *hold(void *argument) {
    int index = atoi(argument);
    struct ibv_pd *domain = ibv_alloc_pd(context);
    struct ibv_cq *completions = ibv_create_cq(context, 1, NULL, NULL, 0);
    need(domain && completions, "allocating");
    struct ibv_qp *pair = ibv_create_qp(domain, &(struct ibv_qp_init_attr){
        .qp_type = IBV_QPT_RC, .send_cq = completions, .recv_cq = completions,
        .cap = {.max_send_wr = 1, .max_recv_wr = 1, .max_send_sge = 1, .max_recv_sge = 1}});
    need(pair != NULL, "ibv_create_qp");
    change(pair, (struct ibv_qp_attr){.qp_state = IBV_QPS_INIT, .port_num = PORT},
           IBV_QP_PORT | IBV_QP_PKEY_INDEX | IBV_QP_ACCESS_FLAGS);

    struct ibv_ah_attr self = {.port_num = PORT, .is_global = 1, .grh = {.sgid_index = index, .hop_limit = 1}};
    need(ibv_query_gid(context, PORT, index, &self.grh.dgid) == 0, "ibv_query_gid");
    change(pair,
           (struct ibv_qp_attr){.qp_state = IBV_QPS_RTR, .ah_attr = self, .dest_qp_num = pair->qp_num, .path_mtu = IBV_MTU_256},
           IBV_QP_AV | IBV_QP_DEST_QPN | IBV_QP_PATH_MTU | IBV_QP_RQ_PSN | IBV_QP_MIN_RNR_TIMER | IBV_QP_MAX_DEST_RD_ATOMIC);
    dprintf(STDOUT_FILENO, "holding index %d\n", index);

    for (int received; sigwait(&failure, &received) == 0;) {
        change(pair, (struct ibv_qp_attr){.qp_state = IBV_QPS_ERR}, 0);
        dprintf(STDOUT_FILENO, "failed\n");
    }
    return NULL;
}

int main(int count, char **arguments) {
    if (count < 2 || count > 3) errx(2, "usage: hold-gid DEVICE [INDEX]");
    for (struct ibv_device **each = ibv_get_device_list(NULL); each && *each; each++) {
        if (strcmp((*each)->name, arguments[1]) == 0) context = ibv_open_device(*each);
    }
    if (!context) errx(ENODEV, "cannot open %s", arguments[1]);

    sigemptyset(&failure);
    sigaddset(&failure, SIGUSR1);
    pthread_sigmask(SIG_BLOCK, &failure, NULL);
    if (count == 3) {
        pthread_t thread;
        errno = pthread_create(&thread, NULL, hold, arguments[2]);
        need(errno == 0, "pthread_create");
    } else {
        dprintf(STDOUT_FILENO, "holding the device\n");
    }
    for (;;) pause();
}
