package io.gidwatch.watcher.netlink;

import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * What is configured in one network namespace, each list in the kernel's order.
 *
 * @param interfaces their names, by index
 */
public record IpState(
        Map<Integer, String> interfaces,
        List<IpAddress> addresses,
        List<IpRoute> routes,
        List<IpNeighbour> neighbours) {

    /** The address as it is now, if it is there. */
    public Optional<IpAddress> find(IpAddress address) {
        return addresses.stream().filter(address::isSameAs).findFirst();
    }
}
