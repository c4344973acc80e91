package io.gidwatch.roce;

import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/** The filled slots of one port's GID table, by index. */
public record GidTable(List<GidEntry> entries) {
    public static final GidTable EMPTY = new GidTable(List.of());

    public GidTable {
        entries = entries.stream()
                .sorted(Comparator.comparingInt(GidEntry::index))
                .toList();
    }

    public Optional<GidEntry> at(int index) {
        return entries.stream().filter(entry -> entry.index() == index).findFirst();
    }

    /** Where a GID from another reading of the table is in this one. */
    public Optional<GidEntry> find(GidEntry wanted) {
        return entries.stream().filter(wanted::sameGid).findFirst();
    }

    /** The entry that jobs use unless told otherwise: the first routable RoCE v2 entry, IPv4 before IPv6. */
    public Optional<GidEntry> jobGid() {
        return entries.stream()
                .filter(entry -> entry.version() == 2 && entry.gid().isRoutable())
                .min(Comparator.comparing((GidEntry entry) -> !entry.gid().isIpv4())
                        .thenComparingInt(GidEntry::index));
    }

    /** Whether the slot holds the only routable address, so that a job can hardly have used another. */
    public boolean holdsOnlyRoutableAddress(int index) {
        List<Gid> routable = entries.stream()
                .map(GidEntry::gid)
                .filter(Gid::isRoutable)
                .distinct()
                .toList();
        return at(index).filter(entry -> routable.equals(List.of(entry.gid()))).isPresent();
    }
}
