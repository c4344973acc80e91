package io.gidwatch.watcher.kernel;

import io.gidwatch.roce.Gid;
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
     * @param podAddresses the addresses of its network namespace: none if that is the host's, and null if it cannot be
     *     read, as when the process is ending
     * @param virtualFunction the device through which it holds the port, if that is one of the port's virtual
     *     functions. The same process is then also listed on that device's own port
     */
    public record Holding(
            String portId,
            int pid,
            long startTicks,
            String command,
            @Nullable Attempt attempt,
            Map<String, String> settings,
            Set<Integer> sound,
            Set<Integer> failed,
            @Nullable Set<Gid> podAddresses,
            @Nullable String virtualFunction) {
        /** This holding of a virtual function, as one of the physical port under it. */
        public Holding through(String device, String physicalPortId) {
            return new Holding(
                    physicalPortId, pid, startTicks, command, attempt, settings, sound, failed, podAddresses, device);
        }

        public Holding withPodAddresses(@Nullable Set<Gid> addresses) {
            return new Holding(
                    portId, pid, startTicks, command, attempt, settings, sound, failed, addresses, virtualFunction);
        }
    }
}
