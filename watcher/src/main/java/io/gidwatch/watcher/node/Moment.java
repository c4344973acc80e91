package io.gidwatch.watcher.node;

import java.time.Duration;

/**
 * One review's time on the boot clock. It remembers the nearest deadline that it was asked about and had not reached,
 * which is when the next review is due: so no rule has a timer to set or to cancel.
 */
final class Moment {
    private final long millis;
    private long nextDeadline = Long.MAX_VALUE;

    Moment(long millis) {
        this.millis = millis;
    }

    long millis() {
        return millis;
    }

    boolean reached(long deadline) {
        if (millis < deadline) {
            nextDeadline = Math.min(nextDeadline, deadline);
        }
        return millis >= deadline;
    }

    boolean reached(long since, Duration wait) {
        return reached(since + wait.toMillis());
    }

    void reviewAgainIn(Duration wait) {
        nextDeadline = Math.min(nextDeadline, millis + wait.toMillis());
    }

    long nextDeadline() {
        return nextDeadline;
    }
}
