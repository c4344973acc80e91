package io.gidwatch.hooks;

import com.google.common.collect.Comparators;
import io.gidwatch.schemas.Action;
import io.gidwatch.schemas.ActionKind;
import io.gidwatch.schemas.Reason;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** An action that has no outcome yet, and how far the executor has got with it. */
final class Task {
    /** What kept an action from being carried out. */
    record Obstacle(Reason reason, String detail) {}

    Action action;
    Instant nextTurn;
    boolean withdrawn;

    /** What stood in the way on its last turn. */
    @Nullable
    Obstacle obstacle;

    /** When a call was made whose result is unknown. */
    @Nullable
    Instant doubtSince;

    @Nullable
    Instant signalledAt;

    Task(Action action, Instant now) {
        this.action = action;
        this.nextTurn = now;
    }

    /** An expiry that is brought forward is a withdrawal, even if the processor's clock is ahead of ours. */
    void replace(Action later, Instant now) {
        withdrawn |= later.getExpiresAt().isBefore(action.getExpiresAt());
        action = later;
        nextTurn = Comparators.min(nextTurn, now);
    }

    boolean isOver(Instant now) {
        return withdrawn || !now.isBefore(action.getExpiresAt());
    }

    Instant dueAt() {
        return Comparators.min(nextTurn, action.getExpiresAt());
    }

    boolean isRequeue() {
        return action.getKind() == ActionKind.REQUEUE;
    }

    /** What the action does, as in "drained n1". */
    String deed() {
        return switch (action.getKind()) {
            case DRAIN -> "drained " + action.getNode();
            case RELEASE -> "released " + action.getNode();
            case REQUEUE -> "requeued job " + action.getJobId();
            case REBOOT -> "asked for the reboot of " + action.getNode();
            case UNKNOWN -> "acted on " + action.getNode();
        };
    }
}
