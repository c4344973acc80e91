package io.gidwatch.roce.dumps;

import io.gidwatch.roce.Gid;
import io.gidwatch.roce.GidEntry;
import io.gidwatch.roce.GidTable;
import io.gidwatch.roce.check.Port;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A port whose lines are still being read. */
final class Draft {
    final @Nullable String device;
    final int number;
    final int line;
    Port.State state = Port.State.UNKNOWN;
    /** Null unless the dump says. */
    @Nullable
    Boolean roce;
    /** False for a port of ibv_devinfo without -v, which says nothing of GIDs. */
    boolean listsGids;

    boolean whole = true;

    private final List<GidEntry> entries = new ArrayList<>();
    private final BitSet slots = new BitSet();

    Draft(@Nullable String device, int number, int line) {
        this.device = device;
        this.number = number;
        this.line = line;
    }

    boolean has(int index) {
        return slots.get(index);
    }

    /** Whether the index is one that ibv_devinfo, which counts upwards, has already passed. */
    boolean hasPassed(int index) {
        return index < slots.length();
    }

    int size() {
        return entries.size();
    }

    List<GidEntry> entries() {
        return entries;
    }

    void add(GidEntry entry) {
        listsGids = true;
        slots.set(entry.index());
        if (!entry.gid().isEmpty()) {
            entries.add(entry);
        }
    }

    Port toPort(int numberInHost) {
        GidTable table = new GidTable(entries);
        // A blank interface beside named ones may be a row cut short, so only a fully named table has an own one.
        String netdev = entries.stream().allMatch(entry -> entry.netdev() != null)
                ? table.entries().stream().findFirst().map(GidEntry::netdev).orElse(null)
                : null;
        boolean isRoce =
                roce != null ? roce : entries.isEmpty() || entries.stream().anyMatch(Draft::looksLikeRoce);
        return new Port(device, numberInHost, isRoce, state, netdev, table, whole);
    }

    /** show_gids calls an InfiniBand GID v1, and gives it no interface. An iWARP GID is a MAC and then zeros. */
    private static boolean looksLikeRoce(GidEntry entry) {
        Gid gid = entry.gid();
        String netdev = entry.netdev();
        boolean madeOfMac = (gid.low() >>> 24 & 0xffff) == 0xfffe;
        return entry.version() == 2
                || gid.isIpv4()
                || (gid.low() != 0 && (netdev == null ? madeOfMac : !netdev.startsWith("ib")));
    }
}
