package io.gidwatch.watcher.simulated;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import io.gidwatch.roce.Gid;
import io.gidwatch.roce.GidEntry;
import io.gidwatch.roce.GidTable;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A simulation of how Linux allocates one port's GID slots. The leading slots, one for each RoCE version, are reserved
 * for the default GID. An address takes the lowest free slot for each version in turn. A slot that a queue pair pins
 * reads as empty once its GID is removed, but is not free until the last pin goes. Nothing is ever compacted.
 */
public final class SlotTable {
    private final List<Integer> versions;
    private final Map<Integer, GidEntry> filled = new HashMap<>();
    private final Multiset<Integer> pins = HashMultiset.create();

    public SlotTable(Nic nic) {
        this.versions = nic.versions();
    }

    /** Fills the reserved slots, except one that is still pinned. */
    public void addDefault(Gid gid, @Nullable String netdev, int ifindex) {
        for (int index = 0; index < versions.size(); index++) {
            if (isFree(index)) {
                filled.put(index, new GidEntry(index, gid, versions.get(index), netdev, ifindex));
            }
        }
    }

    /** Adds an address, unless the interface has it already. */
    public void add(Gid gid, @Nullable String netdev, int ifindex) {
        for (int version : versions) {
            int index = versions.size();
            while (!isFree(index)) {
                index++;
            }
            GidEntry entry = new GidEntry(index, gid, version, netdev, ifindex);
            if (filled.values().stream().noneMatch(entry::sameGid)) {
                filled.put(index, entry);
            }
        }
    }

    public void remove(Gid gid, int ifindex) {
        removeIf(entry -> entry.index() >= versions.size() && entry.gid().equals(gid) && entry.ifindex() == ifindex);
    }

    /** Removes every GID of an interface, the default one too. */
    public void removeAll(int ifindex) {
        removeIf(entry -> entry.ifindex() == ifindex);
    }

    /** A queue pair connects through the slot. False if it is empty, as {@code ibv_modify_qp} then fails. */
    public boolean pin(int index) {
        return filled.containsKey(index) && pins.add(index);
    }

    /** One queue pair that pinned the slot is destroyed. */
    public void unpin(int index) {
        pins.remove(index);
    }

    public GidTable table() {
        return new GidTable(List.copyOf(filled.values()));
    }

    boolean isFilled(int index) {
        return filled.containsKey(index);
    }

    private boolean isFree(int index) {
        return !filled.containsKey(index) && !pins.contains(index);
    }

    void removeIf(Predicate<GidEntry> doomed) {
        filled.values().removeIf(doomed);
    }
}
