/* Simulates a kernel older than 5.10 for one process: with LD_PRELOAD, the GID table query is an unknown method. */
#include <errno.h>
#include <rdma/ib_user_ioctl_cmds.h>
#include <rdma/rdma_user_ioctl_cmds.h>
#include <sys/syscall.h>
#include <unistd.h>

int ioctl(int descriptor, unsigned long request, struct ib_uverbs_ioctl_hdr *call) {
    if (request == RDMA_VERBS_IOCTL && call->object_id == UVERBS_OBJECT_DEVICE &&
        call->method_id == UVERBS_METHOD_QUERY_GID_TABLE) {
        errno = EPROTONOSUPPORT;
        return -1;
    }
    return syscall(SYS_ioctl, descriptor, request, call);
}
