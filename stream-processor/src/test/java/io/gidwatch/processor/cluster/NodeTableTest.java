package io.gidwatch.processor.cluster;

import static io.gidwatch.processor.cluster.Bench.MILLISECOND;
import static org.assertj.core.api.Assertions.assertThat;

import io.gidwatch.processor.Facts;
import io.gidwatch.schemas.Action;
import io.gidwatch.schemas.BaselineSource;
import io.gidwatch.schemas.ClusterStatus;
import io.gidwatch.schemas.DrainedBy;
import io.gidwatch.schemas.FaultKind;
import io.gidwatch.schemas.Incident;
import io.gidwatch.schemas.IncidentFault;
import io.gidwatch.schemas.IncidentState;
import io.gidwatch.schemas.Mode;
import io.gidwatch.schemas.NetlinkEvent;
import io.gidwatch.schemas.NetlinkKind;
import io.gidwatch.schemas.Phase;
import io.gidwatch.schemas.Port;
import io.gidwatch.schemas.Response;
import io.gidwatch.schemas.Role;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** The table "Nodes" of docs/decisions.md, from the fault on. The watcher's tests cover when a fault opens. */
class NodeTableTest {
    private final Bench bench = new Bench(10);

    @ParameterizedTest
    @EnumSource(names = {"GID_MOVED", "GID_LOST", "LINK_DOWN", "LINK_FLAPPING", "DEVICE_LOST"})
    void faultOfAComputePortDrainsAtOnce(FaultKind kind) {
        bench.fault("n1", kind);
        assertThat(bench.sent()).containsExactly("DRAIN n1");
        assertThat(bench.all(Action.class).get(0).getReason()).isEqualTo("gidwatch: mlx5_0: " + kind);
    }

    @ParameterizedTest
    @EnumSource(names = {"CONFIG_DRIFT", "UNKNOWN"})
    void otherFaultsAreOnlyReported(FaultKind kind) {
        bench.fault("n1", kind);
        assertThat(bench.incident("n1").getFaults())
                .extracting(IncidentFault::getResponse)
                .containsExactly(Response.REPORT);
        assertThat(bench.sent()).isEmpty();
    }

    @Test
    void faultOfAStoragePortIsOnlyReported() {
        bench.report(
                "n1",
                Facts.healthy()
                        .setFaults(List.of(Facts.fault(FaultKind.LINK_DOWN, 0)
                                .setRole(Role.OTHER)
                                .build())));
        assertThat(bench.incident("n1").getSummary()).isEqualTo("mlx5_0: LINK_DOWN");
        assertThat(bench.sent()).isEmpty();
    }

    @Test
    void siteWhereNoJobPinsAnIndexKeepsTheNodeButRequeuesTheJob() {
        bench.policy.faults = Map.of(FaultKind.GID_MOVED, Response.REPORT);
        bench.job(Facts.job("7", 0, "n1"));
        bench.hole("n1", Facts.holder("7", 0));
        bench.pass(Duration.ofSeconds(2));
        assertThat(bench.sent()).containsExactly("REQUEUE 7#0");
    }

    @Test
    void watcherIsSilentAfterThreePeriods() {
        bench.beat("n1");
        bench.silence("n1");
        bench.passAlmost(Duration.ofSeconds(90));
        assertThat(bench.all(Incident.class)).isEmpty();
        bench.pass(MILLISECOND);
        assertThat(bench.incident("n1").getFaults())
                .extracting(IncidentFault::getKind)
                .containsExactly(FaultKind.WATCHER_SILENT);
        assertThat(bench.sent()).isEmpty();
    }

    @Test
    void nodeThatShutDownHasFifteenMinutesToComeBack() {
        bench.report("n1", Facts.healthy().setPhase(Phase.STOPPING));
        bench.silence("n1");
        bench.passAlmost(Duration.ofMinutes(15));
        assertThat(bench.all(Incident.class)).isEmpty();
        bench.pass(MILLISECOND);
        assertThat(bench.incident("n1").getSummary()).isEqualTo("the watcher stopped and has not come back");
    }

    @Test
    void serversOwnAbsenceIsNotTheNodesSilence() {
        bench.now = bench.now.plus(Duration.ofHours(3));
        bench.restart(Mode.ACT);
        bench.silence("n1");
        bench.pass(Duration.ofSeconds(89));
        assertThat(bench.all(Incident.class)).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"GID_MOVED, PT2M", "LINK_FLAPPING, PT30M"})
    void releaseNeedsASnapshotThatShowsTheFaultClearForLongEnough(FaultKind kind, Duration hold) {
        bench.fault("n1", kind);
        bench.pass(Duration.ofSeconds(7));
        bench.heal("n1");
        bench.passAlmost(hold);
        bench.beat("n1");
        bench.pass(MILLISECOND);
        assertThat(bench.sent()).containsExactly("DRAIN n1");
        bench.beat("n1");
        assertThat(bench.sent()).containsExactly("DRAIN n1", "RELEASE n1");
        assertThat(bench.incident("n1").getState()).isEqualTo(IncidentState.RESOLVED);
    }

    @Test
    void faultThatReturnsStartsTheWaitAgain() {
        bench.fault("n1", FaultKind.GID_LOST);
        bench.heal("n1");
        bench.pass(Duration.ofSeconds(100));
        bench.fault("n1", FaultKind.GID_LOST);
        bench.heal("n1");
        bench.pass(Duration.ofSeconds(119));
        assertThat(bench.sent()).containsExactly("DRAIN n1");
        bench.pass(Duration.ofSeconds(1));
        assertThat(bench.sent()).containsExactly("DRAIN n1", "RELEASE n1");
    }

    @Test
    void nodeThatHealsAndFallsSilentIsNotReleased() {
        bench.fault("n1", FaultKind.GID_MOVED);
        bench.heal("n1");
        bench.silence("n1");
        bench.pass(Duration.ofMinutes(10));
        assertThat(bench.sent()).containsExactly("DRAIN n1");
    }

    @Test
    void bootingNodeProvesNothing() {
        bench.fault("n1", FaultKind.LINK_DOWN);
        bench.report("n1", Facts.healthy().setPhase(Phase.BOOTING));
        bench.pass(Duration.ofMinutes(10));
        assertThat(bench.sent()).containsExactly("DRAIN n1");
        bench.report("n1", Facts.healthy());
        bench.pass(Duration.ofMinutes(2));
        assertThat(bench.sent()).containsExactly("DRAIN n1", "RELEASE n1");
    }

    @Test
    void nodeThatOnlyItsPeersContradictIsReportedAndNotDrained() {
        bench.report("n1", Facts.healthy().setPorts(List.of(Facts.port(4))));
        bench.pass(Duration.ofMinutes(1));
        assertThat(bench.incident("n1").getSummary()).contains("at index 4, where nodes like it have 3");
        assertThat(bench.all(Incident.class)).extracting(Incident::getNode).containsOnly("n1");
        assertThat(bench.sent()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"3, 0", "4, 1"})
    void itTakesThreePeersToContradictANode(int nodes, int incidents) {
        Bench few = new Bench(nodes);
        few.report("n1", Facts.healthy().setPorts(List.of(Facts.port(4))));
        assertThat(few.status().getOpenIncidents()).isEqualTo(incidents);
    }

    @Test
    void acceptedLayoutIsNotHeldAgainstPeers() {
        Port accepted = Port.newBuilder(Facts.port(4))
                .setBaselineSource(BaselineSource.ACCEPTED)
                .build();
        bench.report("n1", Facts.healthy().setPorts(List.of(accepted)));
        assertThat(bench.status().getOpenIncidents()).isZero();
    }

    @Test
    void incidentTellsTheChainOfCauses() {
        NetlinkEvent.Builder event =
                NetlinkEvent.newBuilder().setNetdev("eth0").setIfindex(2).setUptimeMillis(0);
        List<NetlinkEvent> causes = List.of(
                event.setKind(NetlinkKind.CARRIER_LOST).build(),
                event.setKind(NetlinkKind.ADDRESS_REMOVED)
                        .setValue("10.0.0.1/24")
                        .build());
        bench.report(
                "n1",
                Facts.healthy()
                        .setFaults(List.of(Facts.fault(FaultKind.GID_MOVED, 0)
                                .setCauses(causes)
                                .build())));
        assertThat(bench.incident("n1").getCauses())
                .containsExactly("eth0: carrier lost", "eth0: address 10.0.0.1/24 removed", "mlx5_0: GID_MOVED");
    }

    @Test
    void schedulersNameForTheHostIsTheOneDrained() {
        bench.scheduler("gpu07", "Host7.example.org", "gpu", DrainedBy.NOBODY);
        bench.fault("host7", FaultKind.GID_MOVED);
        assertThat(bench.sent()).containsExactly("DRAIN gpu07");
    }

    @Test
    void statusFollowsAnIncidentWithinASecond() {
        bench.fault("n1", FaultKind.GID_MOVED);
        bench.pass(Duration.ofSeconds(1));
        assertThat(bench.all(ClusterStatus.class))
                .last()
                .extracting(ClusterStatus::getDrainedNodes)
                .isEqualTo(1);
    }

    @Test
    void statusListsTheSchedulersNodesThatHaveNoWatcher() {
        bench.scheduler("login1", DrainedBy.NOBODY);
        assertThat(bench.status().getUnwatchedNodes()).containsExactly("login1");
    }
}
