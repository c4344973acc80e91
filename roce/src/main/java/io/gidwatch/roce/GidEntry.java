package io.gidwatch.roce;

import org.jspecify.annotations.Nullable;

/**
 * A filled slot of a GID table.
 *
 * @param version the RoCE version, 1 or 2; 0 for InfiniBand or unknown
 * @param netdev the interface's name; null when it has none or lies in another network namespace
 * @param ifindex the interface's index in its own network namespace; 0 for none or unknown
 */
public record GidEntry(
        int index, Gid gid, int version, @Nullable String netdev, int ifindex) {
    /** Whether both are the same GID, at whatever index. Renaming the interface changes nothing. */
    public boolean sameGid(GidEntry other) {
        return gid.equals(other.gid) && version == other.version && ifindex == other.ifindex;
    }
}
