package io.gidwatch.processor.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.gidwatch.processor.Facts;
import io.gidwatch.processor.policy.Policy;
import io.gidwatch.schemas.FaultKind;
import io.gidwatch.schemas.Phase;
import io.gidwatch.schemas.Snapshot;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.avro.message.SchemaStore;
import org.junit.jupiter.api.Test;

class HeartbeatsTest {
    private static final Instant START = Instant.parse("2030-01-01T00:00:00Z");

    /** The seconds at which two hours of this snapshot, every 30 s, are passed on. */
    static List<Long> passed(Snapshot snapshot) {
        return passed(snapshot, true);
    }

    private static List<Long> passed(Snapshot snapshot, boolean afterAChange) {
        List<Long> seconds = new ArrayList<>();
        Heartbeats heartbeats = new Heartbeats(
                new Policy(),
                new Storage(Map.of(), (key, value) -> {}, new SchemaStore.Cache()),
                report -> seconds.add(Duration.between(START, report.getAt()).toSeconds()),
                START);
        if (afterAChange) {
            Snapshot booting = Facts.healthy().setPhase(Phase.BOOTING).build();
            heartbeats.onEvent(Facts.event("n1", 0, booting).build(), START, START);
            seconds.clear();
        }
        for (long second = 0; second <= 7200; second += 30) {
            Instant now = START.plusSeconds(second);
            heartbeats.onEvent(Facts.event("n1", second * 1000 + 1, snapshot).build(), now, now);
        }
        return seconds;
    }

    @Test
    void aHealthyNodesHeartbeatsThinOutButDelayNothingByMoreThanAQuarterOrTenMinutes() {
        List<Long> seconds = passed(Facts.healthy().build());

        assertThat(seconds).hasSizeLessThan(45).last().matches(last -> last > 6600);
        for (int i = 1; i < seconds.size(); i++) {
            long before = seconds.get(i - 1);
            assertThat(seconds.get(i) - before).isLessThanOrEqualTo(Math.max(30, Math.min(600, before / 4)));
        }
    }

    @Test
    void aHealthyNodeThatIsNewIsQuietFromTheStart() {
        assertThat(passed(Facts.healthy().build(), false).get(1)).isBetween(300L, 600L);
    }

    @Test
    void everyHeartbeatOfANodeWithAFaultIsPassedOn() {
        Snapshot faulty = Facts.healthy()
                .setFaults(List.of(Facts.fault(FaultKind.GID_MOVED, 0).build()))
                .build();

        assertThat(passed(faulty)).hasSize(241);
    }
}
