package io.gidwatch.hooks.site;

import io.gidwatch.hooks.scheduler.SchedulerException;
import io.gidwatch.schemas.ActionKind;
import io.gidwatch.schemas.Outcome;
import io.gidwatch.schemas.OutcomeStatus;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Comparator;
import java.util.Optional;
import java.util.PriorityQueue;
import java.util.Queue;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Tells a hook of the actions that a built-in scheduler has carried out. It learns of them from their outcomes, so it
 * can neither hold one up nor change it. For one thread.
 */
public final class Announcer {
    /** How long after an action its announcement is tried again. Pass a new announcer that much of the past. */
    public static final Duration PATIENCE = Duration.ofMinutes(1);

    private static final Duration RETRY = Duration.ofSeconds(1);
    private static final Logger LOG = LoggerFactory.getLogger(Announcer.class);

    private record Turn(Outcome outcome, Instant dueAt, long order) {}

    private final Hook hook;
    private final InstantSource clock;
    private final Queue<Turn> turns =
            new PriorityQueue<>(Comparator.comparing(Turn::dueAt).thenComparingLong(Turn::order));
    private long planned;

    public Announcer(Hook hook, InstantSource clock) {
        this.hook = hook;
        this.clock = clock;
    }

    /** Takes a record from the outcomes topic. Nothing happens until the next step. */
    public void accept(Outcome outcome) {
        if (outcome.getStatus() == OutcomeStatus.DONE && outcome.getAction().getKind() != ActionKind.UNKNOWN) {
            turns.add(new Turn(outcome, clock.instant(), planned++));
        }
    }

    /** When a step will next have something to do; empty if all is told. */
    public Optional<Instant> nextDue() {
        return Optional.ofNullable(turns.peek()).map(Turn::dueAt);
    }

    /** Makes one try, if one is due. */
    public void step() {
        if (nextDue().filter(due -> !due.isAfter(clock.instant())).isEmpty()) {
            return;
        }
        Outcome outcome = turns.remove().outcome();
        try {
            hook.call(Request.toTell(outcome.getAction()));
        } catch (SchedulerException e) {
            Instant next = clock.instant().plus(RETRY);
            if (next.isBefore(outcome.getAt().plus(PATIENCE))) {
                turns.add(new Turn(outcome, next, planned++));
            } else {
                LOG.warn("The hook may not have been told: {} {}", outcome.getDetail(), e.getMessage());
            }
        }
    }
}
