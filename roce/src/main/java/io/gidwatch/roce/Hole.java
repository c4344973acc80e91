package io.gidwatch.roce;

import java.util.List;
import java.util.OptionalInt;

/**
 * Recognises, from one table alone, a GID that was re-added while a queue pair pinned its slot. A gap by itself proves
 * nothing, since pods and VLANs leave gaps when they go.
 */
public final class Hole {
    private Hole() {}

    /**
     * The empty slot that a RoCE v2 entry has evidently been pushed out of.
     *
     * @param ownInterface whether the entry is of the port's own interface, whose address comes before any child's
     */
    public static OptionalInt leftBy(GidEntry entry, GidTable table, boolean ownInterface) {
        List<GidEntry> below = table.entries().stream()
                .filter(other -> other.index() < entry.index())
                .toList();
        int gap = 0;
        while (table.at(gap).isPresent()) {
            gap++;
        }
        if (gap == 0 || gap > entry.index()) {
            return OptionalInt.empty();
        }
        GidEntry last = below.get(gap - 1);
        // The kernel adds v1 and v2 together, so only a pinned slot parts them.
        boolean partedFromTwin =
                last.version() == 1 && last.gid().equals(entry.gid()) && last.ifindex() == entry.ifindex();
        boolean oneAboveFirstFreeSlot = ownInterface
                && gap == entry.index() - 1
                && below.stream()
                        .allMatch(other -> other.version() == 2 && other.gid().isLinkLocal());
        return partedFromTwin || oneAboveFirstFreeSlot ? OptionalInt.of(gap) : OptionalInt.empty();
    }
}
