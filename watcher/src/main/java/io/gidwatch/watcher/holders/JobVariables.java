package io.gidwatch.watcher.holders;

import com.google.common.base.CharMatcher;
import com.google.common.primitives.Ints;
import io.gidwatch.schemas.Attempt;
import io.gidwatch.schemas.AttemptKind;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The environment variables in which a site's own scheduler gives a process its job's id and restart count.
 *
 * <p>A process without a count is taken for the first attempt. If that is wrong, it matches no running attempt, and
 * nothing is requeued.
 */
public record JobVariables(String id, @Nullable String restarts) {
    private static final int LONGEST_ID = 255;

    List<String> names() {
        return restarts == null ? List.of(id) : List.of(id, restarts);
    }

    @Nullable
    Attempt attempt(Map<String, String> environment) {
        String job = environment.getOrDefault(id, "");
        if (job.isEmpty()
                || job.length() > LONGEST_ID
                || CharMatcher.javaIsoControl().matchesAnyOf(job)) {
            return null;
        }
        Integer count = Ints.tryParse(restarts == null ? "0" : environment.getOrDefault(restarts, "0"));
        return Attempt.newBuilder()
                .setKind(AttemptKind.SITE_JOB)
                .setId(job)
                .setRestarts(count == null || count < 0 ? null : count)
                .build();
    }
}
