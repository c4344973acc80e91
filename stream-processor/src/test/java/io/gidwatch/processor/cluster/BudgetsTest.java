package io.gidwatch.processor.cluster;

import static io.gidwatch.processor.Facts.holder;
import static io.gidwatch.processor.Facts.job;
import static io.gidwatch.processor.cluster.Bench.MILLISECOND;
import static org.assertj.core.api.Assertions.assertThat;

import io.gidwatch.schemas.DrainedBy;
import io.gidwatch.schemas.FaultKind;
import io.gidwatch.schemas.Holder;
import io.gidwatch.schemas.Incident;
import io.gidwatch.schemas.Mode;
import io.gidwatch.schemas.OutcomeStatus;
import io.gidwatch.schemas.Reason;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BudgetsTest {
    private static final Duration WAIT = Duration.ofSeconds(2);

    @ParameterizedTest
    @CsvSource({"2, 1", "19, 1", "20, 2", "29, 2", "30, 3"})
    void aTenthOfTheNodesAndAtLeastOneMayBeDrained(int nodes, int budget) {
        Bench bench = new Bench(nodes);
        IntStream.rangeClosed(1, budget + 1).forEach(i -> bench.fault("n" + i, FaultKind.GID_MOVED));
        assertThat(bench.sent()).hasSize(budget);
        assertThat(bench.withheld()).containsExactly("DRAIN n" + (budget + 1) + " DRAIN_BUDGET");
        assertThat(bench.incident("n" + (budget + 1)).getNeedsPerson())
                .singleElement()
                .asString()
                .contains("budget");
    }

    @Test
    void drainBudgetSurvivesARestartAndGoesToTheLongestWaitingWhenItFrees() {
        Bench bench = new Bench(10);
        bench.fault("n1", FaultKind.GID_MOVED);
        bench.restart(Mode.ACT);
        bench.fault("n3", FaultKind.GID_MOVED);
        bench.pass(Duration.ofSeconds(1));
        bench.fault("n2", FaultKind.GID_MOVED);
        bench.pass(Duration.ofSeconds(7));
        assertThat(bench.sent()).containsExactly("DRAIN n1");
        bench.heal("n1");
        bench.pass(Duration.ofMinutes(3));
        assertThat(bench.sent()).containsExactly("DRAIN n1", "RELEASE n1", "DRAIN n3");
    }

    @Test
    void drainWhoseResultIsUnknownCountsAgainstTheBudget() {
        Bench bench = new Bench(10);
        bench.answering = false;
        bench.fault("n1", FaultKind.GID_MOVED);
        bench.pass(Duration.ofSeconds(1));
        bench.answer(OutcomeStatus.FAILED, Reason.SCHEDULER_UNREACHABLE);
        bench.fault("n2", FaultKind.GID_MOVED);
        assertThat(bench.withheld()).containsExactly("DRAIN n2 DRAIN_BUDGET");
    }

    @Test
    void jobIsNotRequeuedOntoAFaultyNodeThatTheBudgetLeftInService() {
        Bench bench = new Bench(10);
        bench.fault("n1", FaultKind.GID_MOVED);
        bench.job(job("7", 0, "n2"));
        bench.hole("n2", holder("7", 0));
        bench.pass(Duration.ofMinutes(1));
        assertThat(bench.withheld()).containsExactly("DRAIN n2 DRAIN_BUDGET", "REQUEUE 7#0 NOT_DRAINED");
        bench.scheduler("n2", DrainedBy.OTHER);
        assertThat(bench.sent()).containsExactly("DRAIN n1", "REQUEUE 7#0");
    }

    @Test
    void releaseGoesThroughWhenTheBudgetIsOverrun() {
        Bench bench = new Bench(20);
        bench.fault("n1", FaultKind.GID_MOVED);
        bench.fault("n2", FaultKind.GID_MOVED);
        bench.policy.maxDrainedPercent = 0;
        bench.heal("n1");
        bench.pass(Duration.ofMinutes(2));
        assertThat(bench.sent()).endsWith("RELEASE n1");
    }

    @Test
    void jobIsRequeuedThreeTimesAndNoMoreAcrossRestarts() {
        Bench bench = new Bench(40);
        for (int attempt = 0; attempt < 4; attempt++) {
            bench.restart(Mode.ACT);
            bench.job(job("7", attempt, "n" + (attempt + 1)));
            bench.hole("n" + (attempt + 1), holder("7", attempt));
            bench.pass(WAIT);
        }
        assertThat(bench.sent())
                .filteredOn(action -> action.startsWith("REQUEUE"))
                .containsExactly("REQUEUE 7#0", "REQUEUE 7#1", "REQUEUE 7#2");
        assertThat(bench.withheld()).containsExactly("REQUEUE 7#3 JOB_BUDGET");
    }

    @Test
    void twentyFirstRequeueWaitsUntilTheTenMinutesAreOver() {
        Bench bench = new Bench(10);
        List<String> ids =
                IntStream.rangeClosed(1, 21).mapToObj(Integer::toString).toList();
        ids.forEach(id -> bench.job(job(id, 0, "n1")));
        bench.hole("n1", ids.stream().map(id -> holder(id, 0)).toArray(Holder.Builder[]::new));
        bench.pass(WAIT);
        assertThat(bench.withheld()).containsExactly("REQUEUE 21#0 REQUEUE_BUDGET");
        bench.restart(Mode.ACT);
        bench.passAlmost(Duration.ofMinutes(10));
        assertThat(bench.sent()).hasSize(21).endsWith("REQUEUE 20#0");
        bench.pass(MILLISECOND);
        assertThat(bench.sent()).hasSize(22).endsWith("REQUEUE 21#0");
    }

    @Test
    void incidentsThatOpenBeforeTheirFaultsJoinTheFleetIncidentToo() {
        Bench bench = new Bench(100);
        IntStream.rangeClosed(1, 8)
                .forEach(i -> bench.report("n" + i, bench.hole(holder("7", 0)).setFaults(List.of())));
        assertThat(bench.incident("n1").getFleetIncidentId()).isNotNull();
    }

    @ParameterizedTest
    @CsvSource({"PT60S, true", "PT60.001S, false"})
    void faultsOnEightNodesWithinAMinuteAreOneFleetIncident(Duration spread, boolean fleet) {
        Bench bench = new Bench(100);
        IntStream.rangeClosed(1, 7).forEach(i -> bench.fault("n" + i, FaultKind.LINK_DOWN));
        bench.pass(spread);
        assertThat(bench.all(Incident.class))
                .extracting(Incident::getFleetIncidentId)
                .containsOnlyNulls();
        bench.fault("n8", FaultKind.LINK_DOWN);
        String id = bench.incident("n8").getFleetIncidentId();
        assertThat(id != null).isEqualTo(fleet);
        assertThat(IntStream.rangeClosed(1, 7)
                        .mapToObj(i -> bench.incident("n" + i).getFleetIncidentId()))
                .containsOnly(id);
    }
}
