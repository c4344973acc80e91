package io.gidwatch.processor.cluster;

import io.gidwatch.schemas.Command;
import io.gidwatch.schemas.Reason;
import java.time.temporal.ChronoUnit;
import java.util.Objects;

/** Why an action that the rules call for is withheld, and what a person can do about it. */
record Brake(Reason reason, String detail) {
    static final Brake DRAINED_BY_OTHER = new Brake(
            Reason.DRAINED_BY_OTHER, "Someone else has drained the node, or it is down. Their reason stands.");
    static final Brake RELEASED_BY_OPERATOR = new Brake(
            Reason.RELEASED_BY_OPERATOR,
            "An operator released the node while the fault lasted, so it takes jobs. Only a new fault drains it again.");
    static final Brake REAL_DRAIN_WHILE_OBSERVING = new Brake(
            Reason.OBSERVING, "The node is healthy, but gidwatch now only observes it. Release it in the scheduler.");

    static Brake paused(Command pause) {
        return new Brake(
                Reason.PAUSED,
                "Paused by %s until %s: %s"
                        .formatted(
                                pause.getBy(),
                                Objects.requireNonNull(pause.getUntil()).truncatedTo(ChronoUnit.SECONDS),
                                pause.getReason()));
    }

    static Brake drainBudget(int budget) {
        return new Brake(
                Reason.DRAIN_BUDGET,
                "The budget of %d drained nodes is used up. Repair one, drain this one yourself, or raise policy.max_drained_percent."
                        .formatted(budget));
    }

    static Brake jobBudget(int budget) {
        return new Brake(
                Reason.JOB_BUDGET,
                "The job has used up its budget of %d requeues. Requeue it yourself, or raise policy.max_requeues_per_job."
                        .formatted(budget));
    }

    static Brake requeueBudget(int budget) {
        return new Brake(
                Reason.REQUEUE_BUDGET,
                "The budget of %d requeues in ten minutes is used up. It is tried again when the budget frees."
                        .formatted(budget));
    }

    static Brake notDrained(String node) {
        return new Brake(
                Reason.NOT_DRAINED,
                "Node %s is faulty but not drained, so the job could land there again.".formatted(node));
    }

    static Brake leftAlone(Reason reason) {
        return new Brake(
                reason,
                switch (reason) {
                    case NOT_BATCH -> "It is an interactive job, which cannot be requeued. Tell its owner.";
                    case REQUEUE_DISABLED -> "It was submitted with requeueing disabled. Tell its owner.";
                    case OPTED_OUT -> "Its owner opted out of gidwatch. Tell them.";
                    case NOT_RECREATED ->
                        "It is a bare pod or a failed workload, which nothing would start again. Tell its owner.";
                    case UNKNOWN_OWNER -> "gidwatch does not know how its controller restarts it. Tell its owner.";
                    case KIND_NOT_ENABLED ->
                        "Its kind is not switched on in kubernetes.kinds, or its queue in kubernetes.kueue. Restart it yourself.";
                    default -> "The scheduler says that it cannot be requeued. Tell its owner.";
                });
    }
}
