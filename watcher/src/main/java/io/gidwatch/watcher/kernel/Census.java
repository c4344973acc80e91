package io.gidwatch.watcher.kernel;

import io.gidwatch.schemas.Attempt;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The processes that hold ports at one moment, the watcher itself aside.
 *
 * @param complete false when there may be holders that the watcher has no right or means to see
 */
public record Census(List<Holding> holdings, boolean complete) {
    /**
     * One process on one port. A process that only has a device open holds each of its ports, with no queue pairs.
     *
     * @param startTicks when the process started, which tells it from a later one with the same pid
     * @param settings the allow-listed GID and device settings that it runs with
     * @param sound the numbers of its queue pairs that have been given an address, and are not in error
     * @param failed the numbers of those in the error state, which still pin their slot
     */
    public record Holding(
            String portId,
            int pid,
            long startTicks,
            String command,
            @Nullable Attempt attempt,
            Map<String, String> settings,
            Set<Integer> sound,
            Set<Integer> failed) {}
}
