package io.gidwatch.processor.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gidwatch.processor.Facts;
import io.gidwatch.schemas.Action;
import io.gidwatch.schemas.EventKind;
import io.gidwatch.schemas.Fault;
import io.gidwatch.schemas.FaultKind;
import io.gidwatch.schemas.Incident;
import io.gidwatch.schemas.IncidentState;
import io.gidwatch.schemas.Mode;
import io.gidwatch.schemas.NodeEvent;
import io.gidwatch.schemas.Snapshot;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Only fresh state causes actions. */
class FreshnessTest {
    private final Bench bench = new Bench(10);

    private NodeEvent faulty() {
        return Facts.event("n1", bench.uptime() + 1, bench.hole().build()).build();
    }

    @ParameterizedTest
    @CsvSource({"PT10S, 1", "PT10.001S, 0", "P3D, 0"})
    void snapshotMayBeTenSecondsOld(Duration age, int actions) {
        bench.deliver(faulty(), bench.now.minus(age));
        assertThat(bench.incident("n1").getState()).isEqualTo(IncidentState.OPEN);
        assertThat(bench.sent()).hasSize(actions);
    }

    @ParameterizedTest
    @CsvSource({"PT9S, false, 1", "PT11S, false, 0", "PT2M, false, 0", "PT2M, true, 0"})
    void snapshotThatWaitedInAStalledBrokerIsNotFreshForItsStamp(Duration stall, boolean restart, int actions) {
        NodeEvent waiting = faulty();
        bench.silence("n1");
        bench.pass(stall);
        if (restart) {
            bench.restart(Mode.ACT);
        }
        bench.deliver(waiting, bench.now);
        assertThat(bench.sent()).hasSize(actions);

        bench.report("n1", Snapshot.newBuilder(waiting.getSnapshot()));
        assertThat(bench.sent()).containsExactly("DRAIN n1");
    }

    @Test
    void bootClockThatStoodStillCostsOneSnapshot() {
        NodeEvent event = faulty();
        bench.silence("n1");
        bench.pass(Duration.ofMinutes(1));
        bench.deliver(event, bench.now);
        bench.pass(Duration.ofSeconds(30));
        assertThat(bench.sent()).isEmpty();

        event.setUptimeMillis(event.getUptimeMillis() + 30_000);
        bench.deliver(event, bench.now);
        assertThat(bench.sent()).containsExactly("DRAIN n1");
    }

    @Test
    void backlogOfEventsCausesNothing() {
        Fault fault = Facts.fault(FaultKind.GID_MOVED, 0).build();
        bench.deliver(
                NodeEvent.newBuilder(faulty())
                        .setKind(EventKind.FAULT)
                        .setFault(fault)
                        .setSnapshot(null)
                        .build(),
                bench.now);
        assertThat(bench.all(Incident.class)).isEmpty();
    }

    @Test
    void snapshotThatWasOvertakenIsDropped() {
        NodeEvent late = faulty();
        bench.pass(Duration.ofSeconds(1));
        bench.beat("n1");
        bench.restart(Mode.ACT);
        bench.deliver(late, bench.now);
        assertThat(bench.all(Incident.class)).isEmpty();
    }

    @Test
    void stragglerOfTheBootBeforeIsDropped() {
        NodeEvent late = faulty();
        bench.silence("n1");
        bench.deliver(
                Facts.event("n1", 5, Facts.healthy().build()).setBootId("next").build(), bench.now);
        bench.pass(Duration.ofSeconds(1));
        bench.deliver(late, bench.now);
        assertThat(bench.all(Incident.class)).isEmpty();
    }

    @Test
    void stragglerThatPassesForALaterBootDoesNotShutTheLivingOneOut() {
        bench.deliver(
                Facts.event("n1", 5, Facts.healthy().build())
                        .setBootId("short-lived")
                        .build(),
                bench.now);
        bench.pass(Duration.ofMinutes(1));
        bench.fault("n1", FaultKind.GID_MOVED);
        assertThat(bench.sent()).containsExactly("DRAIN n1");
    }

    @Test
    void nodesWallClockIsIgnored() {
        bench.deliver(
                NodeEvent.newBuilder(faulty())
                        .setTime(bench.now.plus(Duration.ofDays(400)))
                        .build(),
                bench.now);
        assertThat(bench.sent()).containsExactly("DRAIN n1");
        assertThat(bench.incident("n1").getOpenedAt()).isEqualTo(bench.now);
    }

    @Test
    void afterARestartNothingIsDoneUntilTheNodeSpeaksAgain() {
        bench.job(Facts.job("7", 0, "n1"));
        bench.hole("n1", Facts.holder("7", 0));
        bench.restart(Mode.ACT);
        bench.pass(Duration.ofSeconds(29));
        assertThat(bench.sent()).containsExactly("DRAIN n1");
        bench.pass(Duration.ofSeconds(1));
        assertThat(bench.sent()).containsExactly("DRAIN n1", "REQUEUE 7#0");
    }

    @Test
    void restartPassesOverAStrangersKeyButNotOverItsOwnDamagedState() {
        bench.stored.put("n1", new byte[] {1, 2, 3});
        bench.restart(Mode.ACT);
        assertThat(bench.status().getWatchedNodes()).isEqualTo(10);

        bench.stored.put("NodeState/n1", new byte[] {1, 2, 3});
        assertThatThrownBy(() -> bench.restart(Mode.ACT))
                .hasMessageContaining("the key NodeState/n1 is not a readable");

        bench.stored.remove("NodeState/n1");
        bench.restart(Mode.ACT);
        bench.fault("n1", FaultKind.GID_MOVED);
        assertThat(bench.sent()).containsExactly("DRAIN n1");
    }

    @Test
    void actionExpiresAfterAMinuteAndAnUnansweredOneIsSentAnew() {
        bench.answering = false;
        bench.fault("n1", FaultKind.GID_MOVED);
        assertThat(bench.all(Action.class).get(0).getExpiresAt()).isEqualTo(bench.now.plusSeconds(60));
        bench.pass(Duration.ofMinutes(3));
        assertThat(bench.sent()).containsExactly("DRAIN n1", "DRAIN n1");
        assertThat(bench.incident("n1").getNeedsPerson())
                .singleElement()
                .asString()
                .contains("unanswered");
    }

    @Test
    void pendingDrainIsWithdrawnWhenTheFaultClears() {
        bench.answering = false;
        bench.fault("n1", FaultKind.GID_LOST);
        bench.heal("n1");
        assertThat(bench.sent()).containsExactly("DRAIN n1", "withdraw DRAIN n1");
    }
}
