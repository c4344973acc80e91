package io.gidwatch.hooks.simulated;

import static org.assertj.core.api.Assertions.assertThat;

import io.gidwatch.hooks.scheduler.JobView;
import io.gidwatch.hooks.scheduler.SchedulerException;
import io.gidwatch.schemas.JobState;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class SimulatedSchedulerTest {
    private Instant now = Instant.EPOCH;

    @Test
    void aRequeuedJobStartsAfterTheDelayOnTheLeastBusyNodeThatIsNotDrained() throws SchedulerException {
        SimulatedScheduler scheduler = new SimulatedScheduler(() -> now, Duration.ofSeconds(3));
        List.of("n1", "n2", "n3", "n4").forEach(scheduler::addNode);
        scheduler.submit("6", "other", "bob", List.of("n3"), null);
        List<String> heard = new ArrayList<>();
        scheduler.listen(new SimulatedScheduler.Listener() {
            @Override
            public void started(JobView attempt) {
                heard.add(attempt.restarts() + " on " + attempt.nodes());
            }

            @Override
            public void stopped(JobView attempt) {
                heard.add(attempt.restarts() + " " + attempt.state());
            }
        });

        scheduler.submit("7", "train", "ada", List.of("n1", "n2"), null);
        scheduler.drain("n1", "gidwatch: moved");
        scheduler.requeue(scheduler.peekJob("7"), "gidwatch: moved");
        assertThat(scheduler.peekJob("7").state()).isNull();
        now = now.plusSeconds(3);
        scheduler.tick();
        scheduler.end("7", JobState.COMPLETED);

        assertThat(heard).containsExactly("0 on [n1, n2]", "0 RESTARTED", "1 on [n2, n4]", "1 COMPLETED");
    }
}
