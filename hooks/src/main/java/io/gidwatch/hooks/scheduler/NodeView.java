package io.gidwatch.hooks.scheduler;

import io.gidwatch.schemas.DrainedBy;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A node as the scheduler shows it. The fields are those of {@link io.gidwatch.schemas.SchedulerNode}. */
public record NodeView(
        String name,
        String host,
        List<String> partitions,
        DrainedBy drainedBy,
        @Nullable String reason) {}
