package io.gidwatch.processor.cluster;

import static io.gidwatch.processor.Facts.holder;
import static io.gidwatch.processor.Facts.job;
import static org.assertj.core.api.Assertions.assertThat;

import io.gidwatch.schemas.Action;
import io.gidwatch.schemas.DrainedBy;
import io.gidwatch.schemas.FaultKind;
import io.gidwatch.schemas.Mode;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class ModesTest {
    private static final Duration MINUTE = Duration.ofMinutes(1);

    private final Bench bench = new Bench(20);

    /** Three faults against a budget of two; then the first heals. */
    private static void story(Bench bench) {
        for (int i = 1; i <= 3; i++) {
            bench.job(job("" + i, 0, "n" + i));
            bench.hole("n" + i, holder("" + i, 0));
        }
        bench.pass(MINUTE);
        bench.heal("n1");
        bench.pass(MINUTE.multipliedBy(5));
    }

    @Test
    void sameRecordsGiveTheSameActionsInObserveAndAct() {
        Bench observing = new Bench(20);
        observing.restart(Mode.OBSERVE);
        story(observing);
        story(bench);
        assertThat(bench.sent())
                .containsExactly(
                        "DRAIN n1", "DRAIN n2", "REQUEUE 1#0", "REQUEUE 2#0", "RELEASE n1", "DRAIN n3", "REQUEUE 3#0");
        assertThat(observing.all(Action.class)).extracting(Action::getMode).containsOnly(Mode.OBSERVE);
        assertThat(observing.all(Action.class))
                .map(action -> Action.newBuilder(action).setMode(Mode.ACT).build())
                .isEqualTo(bench.all(Action.class));
        assertThat(observing.withheld())
                .isEqualTo(bench.withheld().stream()
                        .map(action -> "would " + action)
                        .toList());
    }

    @Test
    void changingToActLooksAtOpenIncidentsAgain() {
        bench.restart(Mode.OBSERVE);
        bench.job(job("7", 0, "n1"));
        bench.hole("n1", holder("7", 0));
        bench.pass(MINUTE);
        bench.restart(Mode.ACT);
        bench.pass(MINUTE);
        assertThat(bench.sent()).containsExactly("would DRAIN n1", "would REQUEUE 7#0", "DRAIN n1", "REQUEUE 7#0");
    }

    @Test
    void changingToObserveLeavesARealDrainToAPerson() {
        bench.fault("n1", FaultKind.GID_MOVED);
        bench.restart(Mode.OBSERVE);
        bench.heal("n1");
        bench.pass(MINUTE.multipliedBy(5));
        assertThat(bench.sent()).containsExactly("DRAIN n1");
        assertThat(bench.incident("n1").getNeedsPerson())
                .singleElement()
                .asString()
                .contains("Release it");
    }

    @Test
    void actCanBeLimitedToDraining() {
        bench.scope.drainOnly = true;
        bench.job(job("7", 0, "n1"));
        bench.hole("n1", holder("7", 0));
        bench.pass(MINUTE);
        assertThat(bench.sent()).containsExactly("DRAIN n1", "would REQUEUE 7#0");
    }

    @Test
    void actCanBeLimitedToNodesAndAJobMustLieWhollyWithinThem() {
        bench.scope.nodes = List.of("n[1-2]");
        bench.restart(Mode.ACT);
        bench.job(job("7", 0, "n1", "n2"));
        bench.job(job("8", 0, "n2", "n3"));
        bench.hole("n2", holder("7", 0), holder("8", 0));
        bench.fault("n4", FaultKind.GID_MOVED);
        bench.pass(MINUTE);
        assertThat(bench.sent()).containsExactly("DRAIN n2", "would DRAIN n4", "REQUEUE 7#0", "would REQUEUE 8#0");
    }

    @Test
    void actCanBeLimitedToPartitions() {
        bench.scope.partitions = List.of("trial");
        bench.scheduler("n1", "n1", "trial", DrainedBy.NOBODY);
        bench.job(job("7", 0, "n1").setPartition("trial"));
        bench.job(job("8", 0, "n1"));
        bench.hole("n1", holder("7", 0), holder("8", 0));
        bench.fault("n2", FaultKind.GID_MOVED);
        bench.pass(MINUTE);
        assertThat(bench.sent()).containsExactly("DRAIN n1", "would DRAIN n2", "REQUEUE 7#0", "would REQUEUE 8#0");
    }

    @Test
    void aNodeThatServesEveryNamespaceIsDrainedWhicheverAreListed() {
        bench.scope.partitions = List.of("trial");
        bench.scheduler("n1", "n1", "*", DrainedBy.NOBODY);
        bench.job(job("7", 0, "n1").setPartition("trial"));
        bench.job(job("8", 0, "n1"));
        bench.hole("n1", holder("7", 0), holder("8", 0));
        bench.pass(MINUTE);
        assertThat(bench.sent()).containsExactly("DRAIN n1", "REQUEUE 7#0", "would REQUEUE 8#0");
    }
}
