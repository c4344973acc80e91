package io.gidwatch.watcher.node;

import io.gidwatch.roce.Gid;
import io.gidwatch.roce.GidEntry;
import io.gidwatch.watcher.kernel.Census;
import io.gidwatch.watcher.kernel.Census.Holding;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Who has been seen on the ports, and when to look again. A census is dear, so looks come quickly after a device is
 * opened or something is lost and then ever more slowly: down to one each rescan, or a tenth of that on an idle node.
 */
final class Holders {
    static final long QUICKEST_MILLIS = 250;
    private static final long WHILE_FOLLOWING_MILLIS = 2_000;
    private static final int IDLE_SLOWDOWN = 10;

    /** One event can cause several losses in quick succession, and a process that it ended belongs to each. */
    private static final long MISSED_COUNTS_FOR_MILLIS = 1_000;

    /** One process on one port. */
    record HolderId(
            String portId,
            int pid,
            long startTicks,
            @Nullable String virtualFunction) {
        static HolderId of(Holding holding) {
            return new HolderId(holding.portId(), holding.pid(), holding.startTicks(), holding.virtualFunction());
        }
    }

    private record Sighting(
            Holding holding, long seenAt, @Nullable Long missedAt) {}

    private final long rescanMillis;
    private final Map<String, Map<HolderId, Sighting>> byPort = new HashMap<>();
    private long lastLook = -QUICKEST_MILLIS;
    private long nextLook;
    private long interval;

    Holders(Duration rescanPeriod) {
        this.rescanMillis = rescanPeriod.toMillis();
        this.interval = rescanMillis;
    }

    /** Something has happened that is worth a look soon, and some more after it. */
    void hurry() {
        interval = QUICKEST_MILLIS;
        nextLook = Math.min(nextLook, lastLook + QUICKEST_MILLIS);
    }

    long nextLook() {
        return nextLook;
    }

    /** The process as the last look found it. */
    Optional<Holding> before(Holding holding) {
        return Optional.ofNullable(
                        byPort.getOrDefault(holding.portId(), Map.of()).get(HolderId.of(holding)))
                .map(Sighting::holding);
    }

    /** Its pod's addresses, with those of the last look that are to be kept: an address goes before its GID does. */
    @Nullable
    Set<Gid> podAddresses(Holding holding, Predicate<Gid> kept) {
        Set<Gid> present = holding.podAddresses();
        Set<Gid> earlier = before(holding).map(Holding::podAddresses).orElse(null);
        if (present == null || earlier == null) {
            return present == null ? earlier : present;
        }
        return Stream.concat(present.stream(), earlier.stream().filter(kept)).collect(Collectors.toUnmodifiableSet());
    }

    List<Holding> lastSeenOn(WatchedPort port) {
        return byPort.getOrDefault(port.name().getId(), Map.of()).values().stream()
                .map(Sighting::holding)
                .toList();
    }

    boolean haveLookedAt(WatchedPort port) {
        return byPort.containsKey(port.name().getId());
    }

    /** Those that are not in this census, but may have been there until a moment ago. */
    List<Holding> justGone(WatchedPort port, Map<HolderId, Holding> census, Moment now) {
        return byPort.getOrDefault(port.name().getId(), Map.of()).values().stream()
                .filter(sighting -> !census.containsKey(HolderId.of(sighting.holding())) && isRecent(sighting, now))
                .map(Sighting::holding)
                .toList();
    }

    /**
     * Remembers a census and plans the next.
     *
     * @param following whether the holders of a fresh exposure are being followed
     */
    void remember(Census census, Ports ports, boolean following, Moment now) {
        byPort.keySet().removeIf(id -> ports.find(id).isEmpty());
        for (WatchedPort port : ports.all()) {
            // While its table is hidden, a port's new holders may have come after a change that is yet to be seen.
            if ((port.isWatched() || port.physicalPortId() != null)
                    && (port.isReadable() || !port.condition().getPresent())) {
                remember(census, port, now);
            }
        }
        // A container has its own copy of the device file, and so opens it unheard.
        boolean idle = byPort.values().stream().allMatch(Map::isEmpty) && !ports.mayServePods();
        long wait = interval < rescanMillis ? interval : idle ? IDLE_SLOWDOWN * rescanMillis : rescanMillis;
        lastLook = now.millis();
        nextLook = lastLook + (following ? Math.min(wait, WHILE_FOLLOWING_MILLIS) : wait);
        interval = Math.min(2 * interval, rescanMillis);
    }

    private void remember(Census census, WatchedPort port, Moment now) {
        String portId = port.name().getId();
        Set<Gid> inTable = port.table().entries().stream().map(GidEntry::gid).collect(Collectors.toSet());
        Map<HolderId, Sighting> sightings = byPort.computeIfAbsent(portId, id -> new LinkedHashMap<>());
        sightings.values().removeIf(sighting -> !isRecent(sighting, now));
        sightings.replaceAll((key, sighting) -> sighting.missedAt() != null
                ? sighting
                : new Sighting(sighting.holding(), sighting.seenAt(), now.millis()));
        for (Holding holding : census.holdings()) {
            if (holding.portId().equals(portId)) {
                Holding remembered = holding.withPodAddresses(podAddresses(holding, inTable::contains));
                sightings.put(HolderId.of(holding), new Sighting(remembered, now.millis(), null));
            }
        }
    }

    private boolean isRecent(Sighting sighting, Moment now) {
        Long missedAt = sighting.missedAt();
        return now.millis() - sighting.seenAt() <= 2 * Math.max(rescanMillis, MISSED_COUNTS_FOR_MILLIS)
                && (missedAt == null || now.millis() - missedAt <= MISSED_COUNTS_FOR_MILLIS);
    }
}
