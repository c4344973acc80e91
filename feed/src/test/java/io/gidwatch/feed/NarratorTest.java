package io.gidwatch.feed;

import static org.assertj.core.api.Assertions.assertThat;

import io.gidwatch.schemas.Incident;
import io.gidwatch.schemas.IncidentJob;
import io.gidwatch.schemas.IncidentState;
import io.gidwatch.schemas.Verdict;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class NarratorTest {
    private final List<String> lines = new ArrayList<>();
    private final Narrator narrator = new Narrator(lines::add);

    static Incident.Builder incident(String node, String jobName) {
        return Incident.newBuilder()
                .setId(node + "-1")
                .setCluster("c")
                .setNode(node)
                .setSummary("it moved")
                .setOpenedAt(Instant.EPOCH)
                .setUpdatedAt(Instant.EPOCH)
                .setJobs(List.of(IncidentJob.newBuilder()
                        .setId("7")
                        .setName(jobName)
                        .setVerdict(Verdict.HIT)
                        .setEvidence("HELD_THE_SLOT")
                        .setWhy("it held it")
                        .setExposedAt(Instant.EPOCH)
                        .build()));
    }

    @Test
    void tellsOnlyWhatIsNew() {
        Incident open = incident("n1", "train").build();
        narrator.tell(null, open);
        narrator.tell(
                open, incident("n1", "train").setState(IncidentState.RESOLVED).build());
        assertThat(lines)
                .containsExactly(
                        "1970-01-01T00:00:00Z n1 job 7 (train) hit: it held it.",
                        "1970-01-01T00:00:00Z n1 resolved (incident n1-1)");
    }

    @Test
    void jobWithNoNameIsToldByItsId() {
        narrator.tell(null, incident("n1", "").build());
        assertThat(lines).containsExactly("1970-01-01T00:00:00Z n1 job 7 hit: it held it.");
    }

    @Test
    void jobsNameCannotStartALineOrSteerTheTerminal() {
        narrator.tell(null, incident("n1", "a\nn2 drained\u001b[2J").build());
        assertThat(lines).singleElement().asString().contains("(a?n2 drained?[2J)");
    }

    @Test
    void fleetIncidentIsToldAsOne() {
        for (IncidentState state : IncidentState.values()) {
            for (int node = 0; node < 32; node++) {
                narrator.tell(
                        null,
                        incident("n" + node, "train")
                                .setFleetIncidentId("fleet-1")
                                .setState(state)
                                .setNeedsPerson(List.of("Help."))
                                .build());
            }
        }
        assertThat(lines).hasSize(3);
        assertThat(String.join("\n", lines))
                .containsSubsequence("gidwatch incidents fleet-1", "NEEDS A PERSON", "resolved on every node");
    }
}
