package io.gidwatch.feed;

import io.gidwatch.schemas.ClusterStatus;
import io.gidwatch.schemas.SchedulerHealth;
import io.vertx.core.json.JsonObject;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The last word of the processor and of the hooks.
 *
 * @param processor null if it has never reported; so too {@code scheduler}
 */
public record Overview(
        @Nullable ClusterStatus processor, @Nullable SchedulerHealth scheduler, Instant now) {
    /** Three of each role's reporting periods. */
    private static final Duration PROCESSOR_OVERDUE = Duration.ofSeconds(30);

    private static final Duration HOOKS_OVERDUE = Duration.ofMinutes(3);

    /** What keeps gidwatch from doing its job. */
    public List<String> problems() {
        List<String> problems = new ArrayList<>();
        if (processor == null || processor.getAt().plus(PROCESSOR_OVERDUE).isBefore(now)) {
            problems.add("The processor has not reported%s, so nothing is being decided. Check that it runs."
                    .formatted(processor == null ? "" : " since " + Words.of(processor.getAt())));
        }
        if (scheduler == null || scheduler.getObservedAt().plus(HOOKS_OVERDUE).isBefore(now)) {
            problems.add("The hooks have not reported%s, so nothing is being carried out. Check that they run."
                    .formatted(scheduler == null ? "" : " since " + Words.of(scheduler.getObservedAt())));
        } else if (scheduler.getProblem() != null) {
            problems.add(scheduler.getProblem());
        }
        return problems;
    }

    public JsonObject json() {
        return new JsonObject()
                .put("processor", processor == null ? null : new JsonObject(processor.toString()))
                .put("scheduler", scheduler == null ? null : new JsonObject(scheduler.toString()))
                .put("problems", problems());
    }
}
