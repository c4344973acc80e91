package io.gidwatch.watcher.node;

import io.gidwatch.roce.Gid;
import io.gidwatch.roce.GidEntry;
import io.gidwatch.schemas.ExposureKind;
import io.gidwatch.watcher.kernel.Census.Holding;
import io.gidwatch.watcher.node.Holders.HolderId;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The queue pairs that were connected before a GID came to its slot, and so cannot be using it. Settings alone would
 * not say so: a library that searches the table chose from the table of its day. Not stored: after a restart of the
 * watcher, no queue pair is known to be older than any GID.
 */
final class Elders {
    /** A GID in its slot, whatever its interface is called. */
    private record Place(int index, Gid gid, int version, int ifindex) {
        static Place of(GidEntry entry) {
            return new Place(entry.index(), entry.gid(), entry.version(), entry.ifindex());
        }
    }

    private final Map<String, Map<Place, Map<HolderId, Set<Integer>>>> byPort = new HashMap<>();
    private final Holders holders;

    Elders(Holders holders) {
        this.holders = holders;
    }

    /** Whether a GID has come to a port that has holders, so that a census now would be worth having. */
    boolean wantCensus(Ports ports) {
        return ports.all().stream()
                .anyMatch(port -> !holders.lastSeenOn(port).isEmpty()
                        && places(port).anyMatch(place -> !known(port).containsKey(place)));
    }

    /**
     * Follows the tables. To be called after losses have been judged, and before the census is remembered.
     *
     * @param census empty if none was taken
     */
    void follow(Ports ports, Map<HolderId, Holding> census, Moment now) {
        byPort.keySet().removeIf(id -> ports.find(id).isEmpty());
        for (WatchedPort port : ports.all()) {
            Map<Place, Map<HolderId, Set<Integer>>> known = known(port);
            known.keySet().retainAll(places(port).collect(Collectors.toSet()));
            places(port).forEach(place -> known.computeIfAbsent(place, fresh -> connected(port, census, now)));
        }
    }

    /** If the change is only moments old, what a known holder has connected since the last look came before it too. */
    private Map<HolderId, Set<Integer>> connected(WatchedPort port, Map<HolderId, Holding> census, Moment now) {
        boolean prompt = port.causes().anyJustBefore(now);
        return holders.lastSeenOn(port).stream()
                .collect(Collectors.toMap(
                        HolderId::of,
                        earlier -> Set.copyOf(Exposed.queuePairs(
                                prompt ? census.getOrDefault(HolderId.of(earlier), earlier) : earlier))));
    }

    /** Whether the holder has queue pairs, and all of them are older than the GID that was lost. */
    boolean includes(Holding holding, Loss loss) {
        Set<Integer> held = Exposed.queuePairs(holding);
        return loss.kind() == ExposureKind.GID_LEFT
                && !held.isEmpty()
                && known(loss.port()).entrySet().stream()
                        .filter(place -> Objects.equals(place.getKey().index(), loss.index()))
                        .anyMatch(place -> place.getValue()
                                .getOrDefault(HolderId.of(holding), Set.of())
                                .containsAll(held));
    }

    private Map<Place, Map<HolderId, Set<Integer>>> known(WatchedPort port) {
        return byPort.computeIfAbsent(port.name().getId(), id -> new HashMap<>());
    }

    private static Stream<Place> places(WatchedPort port) {
        return port.table().entries().stream().map(Place::of);
    }
}
