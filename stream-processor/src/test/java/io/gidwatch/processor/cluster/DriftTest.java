package io.gidwatch.processor.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.gidwatch.processor.Facts;
import io.gidwatch.schemas.Fault;
import io.gidwatch.schemas.FaultKind;
import io.gidwatch.schemas.Incident;
import io.gidwatch.schemas.IncidentState;
import io.gidwatch.schemas.Mode;
import io.gidwatch.schemas.Response;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Drift lasts, and often on every node. It must be told once, and stand in the way of nothing. */
class DriftTest {
    private static final Fault MTU = drift("mlx5_0: mtu is 1500 instead of 9000");

    private final Bench bench = new Bench(20);

    private static Fault drift(String detail) {
        return Facts.fault(FaultKind.CONFIG_DRIFT, 0).setDetail(detail).build();
    }

    private void report(String node, Fault... faults) {
        bench.report(node, Facts.healthy().setFaults(List.of(faults)));
    }

    private void driftSlowlyOnTenNodes() {
        IntStream.rangeClosed(1, 10).forEach(node -> {
            report("n" + node, MTU);
            bench.pass(Duration.ofMinutes(2));
        });
    }

    @Test
    void driftIsAReportedIncidentUntilItHasStayedClear() {
        report("n1", MTU);
        assertThat(bench.incident("n1").getSummary()).isEqualTo(MTU.getDetail());
        assertThat(bench.incident("n1").getNeedsPerson()).isEmpty();
        bench.heal("n1");
        bench.pass(Duration.ofSeconds(110));
        assertThat(bench.incident("n1").getState()).isEqualTo(IncidentState.OPEN);
        bench.pass(Duration.ofSeconds(40));
        assertThat(bench.incident("n1").getState()).isEqualTo(IncidentState.RESOLVED);
        assertThat(bench.sent()).isEmpty();
    }

    @Test
    void policyCanHaveItDrainAlsoWithoutAPort() {
        bench.policy.faults = Map.of(FaultKind.CONFIG_DRIFT, Response.DRAIN);
        report("n1", Fault.newBuilder(MTU).setPort(null).build());
        bench.heal("n1");
        bench.pass(Duration.ofMinutes(3));
        assertThat(bench.sent()).containsExactly("DRAIN n1", "RELEASE n1");
    }

    @Test
    void aFaultOnADriftedNodeHasAnIncidentOfItsOwnAndIsReleased() {
        driftSlowlyOnTenNodes();
        Incident first = bench.incident("n1");
        Fault moved = Facts.fault(FaultKind.GID_MOVED, bench.uptime()).build();
        report("n1", MTU, moved);
        Incident real = bench.incident("n1");
        assertThat(real.getId()).isNotEqualTo(first.getId());
        assertThat(real.getFleetIncidentId()).isNull();

        report(
                "n1",
                MTU,
                Fault.newBuilder(moved).setClearedUptimeMillis(bench.uptime()).build());
        bench.pass(Duration.ofMinutes(3));
        assertThat(bench.sent()).containsExactly("DRAIN n1", "RELEASE n1");
        assertThat(bench.all(Incident.class))
                .filteredOn(incident -> incident.getState() == IncidentState.RESOLVED)
                .extracting(Incident::getSummary)
                .containsExactly(MTU.getDetail() + "; continued in the node's next incident", moved.getDetail());
        assertThat(bench.incident("n1").getSummary()).isEqualTo(MTU.getDetail());
        assertThat(bench.incident("n1").getFleetIncidentId()).isEqualTo(first.getFleetIncidentId());
    }

    @Test
    void theSameDriftIsOneFleetIncidentHoweverSlowlyItSpreadsAndAcrossARestart() {
        driftSlowlyOnTenNodes();
        bench.restart(Mode.ACT);
        report("n11", MTU);
        String fleet = bench.incident("n1").getFleetIncidentId();
        assertThat(fleet).isNotNull();
        assertThat(IntStream.rangeClosed(1, 11).mapToObj(node -> bench.incident("n" + node)))
                .extracting(Incident::getFleetIncidentId)
                .containsOnly(fleet);
    }

    @Test
    void otherTroubleIsNotFoldedIntoABurstOfDrift() {
        IntStream.rangeClosed(1, 10).forEach(node -> report("n" + node, MTU));
        bench.fault("n11", FaultKind.LINK_DOWN);
        report("n1", drift(MTU.getDetail() + "; rate_gbps is 100 instead of 400"));
        assertThat(bench.incident("n2").getFleetIncidentId()).isNotNull();
        assertThat(bench.incident("n11").getFleetIncidentId()).isNull();
        assertThat(bench.incident("n1").getFleetIncidentId()).isNull();
        assertThat(bench.incident("n1").getSummary()).contains("rate_gbps");
    }

    @Test
    void lastingDriftIsNotPublishedAgain() {
        driftSlowlyOnTenNodes();
        int published = bench.all(Incident.class).size();
        bench.pass(Duration.ofMinutes(30));
        assertThat(bench.all(Incident.class)).hasSize(published);
    }

    @Test
    void theHeartbeatsOfADriftedNodeAreHeldBackLikeAHealthyOnes() {
        assertThat(HeartbeatsTest.passed(Facts.healthy().setFaults(List.of(MTU)).build()))
                .isEqualTo(HeartbeatsTest.passed(Facts.healthy().build()));
    }
}
