package io.gidwatch.watcher.netlink;

import io.gidwatch.schemas.NetlinkEvent;
import java.util.Set;

/**
 * A change of an interface or of its addresses.
 *
 * @param stack the indexes of the interface itself and of all that lie under it
 */
public record LinkChange(NetlinkEvent event, Set<Integer> stack) {}
