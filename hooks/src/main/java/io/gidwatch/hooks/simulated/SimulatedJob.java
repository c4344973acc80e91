package io.gidwatch.hooks.simulated;

import io.gidwatch.hooks.scheduler.JobView;
import io.gidwatch.schemas.JobState;
import io.gidwatch.schemas.Reason;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A job of the {@link SimulatedScheduler}, under whose lock it lives. */
final class SimulatedJob {
    private final String id;
    private final String name;
    private final String user;
    private final @Nullable Reason leaveAlone;
    private int restarts;
    private @Nullable Instant startedAt;

    final List<String> asked;
    List<String> nodes = List.of();
    Instant notBefore = Instant.MIN;

    /** Null while it waits to start. */
    @Nullable
    JobState state;

    @Nullable
    Instant endedAt;

    SimulatedJob(String id, String name, String user, List<String> asked, @Nullable Reason leaveAlone) {
        this.id = id;
        this.name = name;
        this.user = user;
        this.asked = asked.stream().distinct().toList();
        this.leaveAlone = leaveAlone;
    }

    void start(List<String> placed, Instant now) {
        state = JobState.RUNNING;
        nodes = placed;
        startedAt = now;
    }

    void requeue(Instant earliestStart) {
        restarts++;
        state = null;
        nodes = List.of();
        startedAt = null;
        endedAt = null;
        notBefore = earliestStart;
    }

    JobView view() {
        return new JobView(
                id,
                restarts,
                state,
                List.of(id),
                name,
                user,
                SimulatedScheduler.PARTITION,
                nodes,
                leaveAlone,
                startedAt,
                endedAt);
    }
}
