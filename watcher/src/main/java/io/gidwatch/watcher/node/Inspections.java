package io.gidwatch.watcher.node;

import static java.util.stream.Collectors.toSet;

import com.google.common.util.concurrent.Futures;
import com.google.common.util.concurrent.UncheckedExecutionException;
import io.gidwatch.schemas.OnCarrierLoss;
import io.gidwatch.schemas.PortName;
import io.gidwatch.schemas.Role;
import io.gidwatch.watcher.kernel.Inspection;
import io.gidwatch.watcher.kernel.Kernel;
import io.gidwatch.watcher.kernel.PortReading;
import io.gidwatch.watcher.profile.PortFacts;
import io.gidwatch.watcher.profile.Profile;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the node's settings at hand. They change seldom, with no signal, and reading them can block. So an inspection runs
 * beside the watcher, one at a time, and a later review takes its result.
 */
final class Inspections {
    private static final int RESCANS_WHEN_IDLE = 10;
    private static final Duration POLL = Duration.ofSeconds(1);

    /** An inspection of a port is out of date when any of this has changed. */
    private record Subject(
            PortName name,
            boolean up,
            int ifindex,
            @Nullable String jobNetdev) {
        static Subject of(WatchedPort port) {
            return new Subject(
                    port.name(), port.condition().getUp(), port.condition().getIfindex(), port.jobNetdev());
        }
    }

    private record Round(long began, Set<Subject> subjects) {}

    private final Kernel kernel;
    private final Profile profile;
    private final Duration period;
    private Round asked = new Round(-1, Set.of());
    private Round answered = asked;
    private Inspection latest = new Inspection(List.of(), false, Map.of());
    private @Nullable Future<Inspection> pending;
    private @Nullable String trouble;

    Inspections(Kernel kernel, Profile profile, Duration rescanPeriod) {
        this.kernel = kernel;
        this.profile = profile;
        this.period = rescanPeriod;
    }

    /**
     * Starts an inspection if one is due, and returns whether one has ended.
     *
     * @param eager whether to inspect each period, and not each tenth
     */
    boolean review(Ports ports, List<PortReading> readings, boolean eager, Moment now) {
        Set<Subject> subjects = ports.physical().stream().map(Subject::of).collect(toSet());
        if (pending == null
                && (asked.began() < 0
                        || !subjects.equals(asked.subjects())
                        || now.millis() - asked.began() >= period.toMillis() * (eager ? 1 : RESCANS_WHEN_IDLE))) {
            asked = new Round(now.millis(), subjects);
            pending = kernel.inspect(
                    readings,
                    profile,
                    subjects.stream()
                            .flatMap(subject -> Stream.ofNullable(subject.jobNetdev()))
                            .collect(toSet()));
        }
        if (pending == null) {
            return false;
        }
        if (!pending.isDone()) {
            if (now.millis() - asked.began() < Math.max(period.toMillis(), 30 * POLL.toMillis())) {
                now.reviewAgainIn(POLL);
            } else {
                trouble = "the reading hangs";
            }
            return false;
        }
        try {
            latest = Objects.requireNonNull(Futures.getUnchecked(pending));
            answered = asked;
            trouble = null;
        } catch (UncheckedExecutionException e) {
            trouble = String.valueOf(e.getCause());
        }
        pending = null;
        return true;
    }

    /** When the latest inspection that has ended began. */
    long began() {
        return answered.began();
    }

    boolean sawEveryPort() {
        return latest.complete();
    }

    /** Empty if the port is gone, or has changed since the latest inspection. */
    Optional<PortFacts> factsOf(WatchedPort port) {
        return latest.ports().stream()
                .filter(facts -> facts.name().equals(port.name()))
                .findFirst()
                .filter(facts -> answered.subjects().contains(Subject.of(port)));
    }

    /** Null for a port that is not in use. */
    @Nullable
    OnCarrierLoss onCarrierLoss(WatchedPort port) {
        String netdev = port.jobNetdev();
        if (port.role() == Role.UNUSED) {
            return null;
        }
        return netdev == null
                ? OnCarrierLoss.UNKNOWN
                : latest.onCarrierLoss().getOrDefault(netdev, OnCarrierLoss.UNKNOWN);
    }

    List<String> blindSpots() {
        return trouble == null
                ? List.of()
                : List.of("What is known of the ports' settings is out of date: " + trouble + ".");
    }
}
