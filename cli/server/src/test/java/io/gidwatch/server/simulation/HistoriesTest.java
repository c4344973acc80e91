package io.gidwatch.server.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.ConcurrentHashMultiset;
import com.google.common.collect.Multiset;
import io.gidwatch.processor.policy.Policy;
import io.gidwatch.schemas.Outcome;
import io.gidwatch.schemas.Reason;
import io.gidwatch.schemas.kafka.Topic;
import io.gidwatch.watcher.node.WatcherSettings;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/**
 * Seeded random histories of a small simulated cluster. In them addresses, carriers, MACs, macvlans and devices come and go; jobs
 * start, hang, fail, reconnect and end; administrators drain, resume and pause; records are duplicated, late or
 * replayed; Kafka and the scheduler go down; each part is killed; nodes reboot, and their clocks are years off.
 *
 * <p>The {@link Referee} checks at each call that no job whose connections were intact is requeued, no attempt is
 * requeued twice, no budget is exceeded and no other party's drain is touched. At the end every node is repaired, and
 * must be released. Budgets and the longer waits are shrunk, so that a few minutes reach them.
 *
 * <p>It runs 3,000 histories, and 10,000 with {@code -Psystem}. To run other seeds, or one that failed: {@code -Dhistories.from=N -Dhistories.count=M}.
 */
class HistoriesTest {
    private static final long FROM = Long.getLong("histories.from", 0);
    private static final int COUNT = Integer.getInteger("histories.count", 3_000);

    private final Multiset<String> seen = ConcurrentHashMultiset.create();

    @Test
    void invariantsHoldInEveryHistory() {
        List<AssertionError> failures = LongStream.range(FROM, FROM + COUNT)
                .parallel()
                .boxed()
                .flatMap(this::failure)
                .toList();
        System.out.printf(
                "%d simulated histories: %s%n",
                COUNT, seen.entrySet().stream().map(Object::toString).sorted().toList());
        if (!failures.isEmpty()) {
            failures.stream().limit(10).forEach(failure -> System.out.println(failure.getMessage()));
            throw new AssertionError(failures.size() + " histories broke an invariant", failures.get(0));
        }
        // Doing nothing would hold every invariant, and so would histories that never reach a brake.
        for (String common : List.of("drain", "release", "requeue")) {
            assertThat(seen.count(common)).as(common).isGreaterThanOrEqualTo(COUNT / 4);
        }
        for (Reason brake : List.of(
                Reason.DRAIN_BUDGET,
                Reason.JOB_BUDGET,
                Reason.REQUEUE_BUDGET,
                Reason.DRAINED_BY_OTHER,
                Reason.SCHEDULER_UNREACHABLE,
                Reason.ALREADY_RESTARTED)) {
            assertThat(seen.count(brake.name())).as(brake.name()).isGreaterThanOrEqualTo(COUNT / 1000);
        }
    }

    private Stream<AssertionError> failure(long seed) {
        try {
            run(new Random(new SplittableRandom(seed).nextLong()));
            return Stream.empty();
        } catch (AssertionError | RuntimeException e) {
            return Stream.of(new AssertionError("Seed " + seed + ": " + e, e));
        }
    }

    private void run(Random random) {
        World world = new World(random, 3 + random.nextInt(2), policy(random), settings());
        world.workload.inheritor = "3";
        Mishaps mishaps = new Mishaps(world);
        for (int i = 0; i < 3; i++) {
            world.time.after(random.nextInt(5_000), mishaps::submit);
        }
        for (int i = 0; i < 16; i++) {
            world.time.after(random.nextInt(45_000), mishaps::strike);
        }
        world.time.pass(Duration.ofSeconds(45).plus(Mishaps.LONGEST));

        // A requeue that was under way can put a job back on a node, so the repair is made until it holds.
        for (int round = 0;
                round < 20 && (round == 0 || !world.drainedByGidwatch().isEmpty());
                round++) {
            mishaps.heal();
            world.time.pass(Duration.ofSeconds(20));
        }
        assertThat(world.drainedByGidwatch())
                .as(() -> "healed nodes left drained, in " + world.openIncidents())
                .isEmpty();

        seen.add("drain", world.referee.drained.size());
        seen.add("release", world.referee.released.size());
        seen.add("requeue", world.referee.requeued.size());
        world.wire.all(Topic.OUTCOMES).stream()
                .map(Outcome::getReason)
                .filter(Objects::nonNull)
                .forEach(reason -> seen.add(reason.name()));
    }

    private static Policy policy(Random random) {
        Policy policy = new Policy();
        policy.releaseAfter = Duration.ofSeconds(10);
        policy.releaseFlappingAfter = Duration.ofSeconds(20);
        policy.actionLifetime = Duration.ofSeconds(15);
        policy.maxDrainedPercent = 25 * random.nextInt(4);
        policy.maxRequeuesPerJob = 1 + random.nextInt(2);
        policy.maxRequeuesInTenMinutes = 1 + random.nextInt(4);
        return policy;
    }

    private static WatcherSettings settings() {
        WatcherSettings settings = new WatcherSettings();
        settings.snapshotPeriod = Duration.ofSeconds(15);
        settings.flapWindow = Duration.ofSeconds(40);
        settings.bootGrace = Duration.ofSeconds(10);
        return settings;
    }
}
