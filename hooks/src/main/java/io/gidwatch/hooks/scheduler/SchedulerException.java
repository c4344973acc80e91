package io.gidwatch.hooks.scheduler;

import io.gidwatch.schemas.Reason;

/** The scheduler did not do as asked. The message is for an operator. */
public final class SchedulerException extends Exception {
    private final Reason reason;

    private SchedulerException(Reason reason, String message) {
        super(message);
        this.reason = reason;
    }

    /** No answer came, so a change that was asked for may or may not have been made. */
    public static SchedulerException unreachable(String message) {
        return new SchedulerException(Reason.SCHEDULER_UNREACHABLE, message);
    }

    /** The message names the rights that are needed. */
    public static SchedulerException notPermitted(String message) {
        return new SchedulerException(Reason.NOT_PERMITTED, message);
    }

    public static SchedulerException refused(String message) {
        return new SchedulerException(Reason.SCHEDULER_REFUSED, message);
    }

    public Reason reason() {
        return reason;
    }

    public boolean isUnreachable() {
        return reason == Reason.SCHEDULER_UNREACHABLE;
    }

    @Override
    public String getMessage() {
        return String.valueOf(super.getMessage());
    }
}
