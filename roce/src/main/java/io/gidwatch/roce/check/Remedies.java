package io.gidwatch.roce.check;

/** The advice that several findings share. */
final class Remedies {
    static final String REPAIR = "Stop the jobs on this port, then run on its node: gidwatch repair";
    static final String COMPARE = "Compare with an earlier dump (--before), or with other hosts' dumps.";
    static final String UNPIN = "Unset NCCL_IB_GID_INDEX (an empty value means 0) if NCCL is 2.21 or later";

    private Remedies() {}
}
