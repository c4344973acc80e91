package io.gidwatch.watcher.repair;

import static java.util.stream.Collectors.toSet;

import io.gidwatch.watcher.netlink.IpAddress;
import io.gidwatch.watcher.netlink.IpNeighbour;
import io.gidwatch.watcher.netlink.IpRoute;
import io.gidwatch.watcher.netlink.IpState;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/**
 * What the kernel drops or alters when some addresses are taken off an interface:
 *
 * <ul>
 *   <li>the route to each one's subnet;
 *   <li>every route that has one as its source, whatever interface it leaves by. IPv6 only forgets the source;
 *   <li>with the last IPv4 address, all of the interface's IPv4 routes and neighbours.
 * </ul>
 *
 * It leaves rules and nexthop objects alone.
 */
final class Dependents {
    private final IpState state;
    private final int ifindex;
    private final List<IpAddress> removed;
    private final boolean lastOfIpv4;

    Dependents(IpState state, int ifindex, List<IpAddress> removed) {
        this.state = state;
        this.ifindex = ifindex;
        this.removed = removed;
        this.lastOfIpv4 = removed.stream().anyMatch(IpAddress::isIpv4)
                && state.addresses().stream()
                        .filter(address -> address.isIpv4() && address.ifindex() == ifindex)
                        .allMatch(removed::contains);
    }

    /** With their rivals, since a route that comes back goes to the end of the line. */
    List<IpRoute> routes() throws Refusal {
        Set<IpRoute.Key> keys =
                state.routes().stream().filter(this::isAtRisk).map(IpRoute::key).collect(toSet());
        List<IpRoute> routes = new ArrayList<>();
        for (IpRoute route : state.routes()) {
            if (!keys.contains(route.key())) {
                continue;
            }
            if (route.isOfRoutingDaemon()) {
                throw Refusal.because(
                        "A routing daemon keeps the route %s, which a repair would disturb. Stop it first."
                                .formatted(route));
            } else if (route.isIpv4() || isAtRisk(route)) {
                routes.add(route);
            } else if (!route.key().destination().equals("fe80::/64")) {
                throw Refusal.because(
                        "Several IPv6 routes to %s have the same metric, and their order cannot be kept. Give each its own."
                                .formatted(route.key().destination()));
            }
        }
        return routes;
    }

    List<IpNeighbour> neighbours() {
        return state.neighbours().stream()
                .filter(neighbour -> lastOfIpv4 && neighbour.isIpv4() && neighbour.ifindex() == ifindex)
                .toList();
    }

    private boolean isAtRisk(IpRoute route) {
        return (lastOfIpv4 && route.isIpv4() && route.leavesBy(ifindex))
                || removed.stream().anyMatch(route::belongsTo);
    }
}
