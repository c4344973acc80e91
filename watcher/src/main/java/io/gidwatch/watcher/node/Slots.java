package io.gidwatch.watcher.node;

import io.gidwatch.roce.Gid;
import io.gidwatch.roce.GidEntry;
import io.gidwatch.roce.GidTable;
import io.gidwatch.schemas.Slot;
import java.util.List;

/** GID tables to and from their records. */
final class Slots {
    private Slots() {}

    static List<Slot> of(GidTable table) {
        return table.entries().stream()
                .map(entry -> Slot.newBuilder()
                        .setIndex(entry.index())
                        .setAddress(entry.gid().toString())
                        .setVersion(entry.version())
                        .setNetdev(entry.netdev())
                        .setIfindex(entry.ifindex())
                        .build())
                .toList();
    }

    static GidTable table(List<Slot> slots) {
        return new GidTable(slots.stream().map(Slots::entry).toList());
    }

    static GidEntry entry(Slot slot) {
        return new GidEntry(
                slot.getIndex(), Gid.parse(slot.getAddress()), slot.getVersion(), slot.getNetdev(), slot.getIfindex());
    }

    /** The lowest slots, for tables that are only shown. Pods can fill hundreds. */
    static List<Slot> lowest(int count, List<Slot> slots) {
        return List.copyOf(slots.subList(0, Math.min(count, slots.size())));
    }
}
