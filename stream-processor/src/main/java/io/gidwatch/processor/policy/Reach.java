package io.gidwatch.processor.policy;

import io.gidwatch.roce.Gid;
import io.gidwatch.roce.GidEntry;
import io.gidwatch.roce.GidTable;
import io.gidwatch.schemas.Exposure;
import io.gidwatch.schemas.Holder;
import java.util.List;
import java.util.function.Predicate;

/**
 * The GIDs among which a holder chose, unless it was pinned to an index. A port's table mixes those of the host and of
 * every pod.
 *
 * @param ofPod whether they are its pod's own
 */
record Reach(GidTable table, boolean ofPod) {
    static Reach of(Exposure exposure, Holder holder) {
        GidTable whole = table(exposure);
        List<Integer> own = holder.getPodSlots();
        if (own == null) {
            return new Reach(whole, false);
        }
        GidTable pods = only(whole, entry -> own.contains(entry.index()));
        // A process on the host's network sees the pods' entries too, and nothing stops it from taking one.
        return pods.jobGid().isPresent() ? new Reach(pods, true) : new Reach(whole, false);
    }

    /** Whether the slot is a pod's and not the holder's, or has an address that another pod has too. */
    static boolean mayBeAnotherPods(Exposure exposure, Holder holder, int index) {
        GidTable pods = only(table(exposure), entry -> entry.netdev() == null);
        List<Integer> own = holder.getPodSlots();
        return own != null
                && pods.at(index)
                        .filter(lost -> !own.contains(index)
                                || pods.entries().stream()
                                        .anyMatch(other -> other.index() != index
                                                && other.version() == lost.version()
                                                && other.gid().equals(lost.gid())))
                        .isPresent();
    }

    private static GidTable only(GidTable table, Predicate<GidEntry> kept) {
        return new GidTable(table.entries().stream().filter(kept).toList());
    }

    private static GidTable table(Exposure exposure) {
        return new GidTable(exposure.getTable().stream()
                .map(slot -> new GidEntry(
                        slot.getIndex(),
                        Gid.parse(slot.getAddress()),
                        slot.getVersion(),
                        slot.getNetdev(),
                        slot.getIfindex()))
                .toList());
    }
}
