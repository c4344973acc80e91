package io.gidwatch.watcher.profile;

import com.google.common.base.Splitter;
import io.gidwatch.roce.GidEntry;
import io.gidwatch.roce.GidTable;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** Spells a GID table as {@code gids} does. Pods' entries come and go, so they are left out. */
final class Layout {
    private Layout() {}

    /** Equal to {@code expected} if the table fits it, and otherwise as exact as the table allows. */
    static String of(GidTable table, String expected) {
        List<String> found = slots(table);
        List<String> wanted = Splitter.on(", ").splitToList(expected.substring(1, expected.length() - 1));
        boolean fits = found.size() == wanted.size();
        for (int index = 0; fits && index < wanted.size(); index++) {
            fits = wanted.get(index).equals("any")
                    ? !found.get(index).equals("empty")
                    : wanted.get(index).equals(found.get(index));
        }
        return fits ? expected : found.toString();
    }

    private static List<String> slots(GidTable table) {
        // A pod's entry has no interface here, but some dumps name none at all.
        boolean named = table.entries().stream().anyMatch(entry -> entry.netdev() != null);
        List<GidEntry> hosts = table.entries().stream()
                .filter(entry -> !named || entry.netdev() != null)
                .toList();
        List<String> slots = new ArrayList<>();
        for (GidEntry entry : hosts) {
            while (slots.size() < entry.index()) {
                slots.add("empty");
            }
            String kind = entry.gid().isLinkLocal() ? "link_local" : entry.gid().isIpv4() ? "ipv4" : "ipv6";
            // The first slot is the default GID of the port's own interface, or of the bond that stands for it.
            boolean own = Objects.equals(entry.netdev(), hosts.get(0).netdev());
            slots.add(own ? kind : kind + " of " + entry.netdev());
        }
        return slots;
    }
}
