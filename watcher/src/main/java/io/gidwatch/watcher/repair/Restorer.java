package io.gidwatch.watcher.repair;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toSet;

import com.google.common.collect.Sets;
import io.gidwatch.roce.Gid;
import io.gidwatch.watcher.netlink.IpAddress;
import io.gidwatch.watcher.netlink.IpNeighbour;
import io.gidwatch.watcher.netlink.IpNetlink.Verb;
import io.gidwatch.watcher.netlink.IpObject;
import io.gidwatch.watcher.netlink.IpRoute;
import io.gidwatch.watcher.netlink.IpState;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Puts back whatever a plan has recorded and the node lacks. It starts from what is there, so it ends a repair that ran
 * through just as it recovers one that stopped anywhere, itself included. It removes no address but a placeholder.
 */
final class Restorer {
    /** A manager that undoes its work more often than this is left to win. */
    private static final int PASSES = 3;

    /** Duplicate address detection takes a second or two, unless a site has set it otherwise. */
    private static final int PAUSES_FOR_IPV6 = 300;

    private final Host host;
    private final Plan plan;
    private final long ageSeconds;
    private final Map<IpObject, String> errors = new HashMap<>();

    private Restorer(Host host, Plan plan, long ageSeconds) {
        this.host = host;
        this.plan = plan;
        this.ageSeconds = ageSeconds;
    }

    /** Returns what it could not put back, and why. */
    static List<String> putBack(Host host, Plan plan, long ageSeconds) throws IOException {
        return new Restorer(host, plan, ageSeconds).putBack();
    }

    private List<String> putBack() throws IOException {
        IpState state = host.state();
        for (IpAddress placeholder : plan.placeholders()) {
            if (state.find(placeholder).isPresent()) {
                attempt(Verb.REMOVE, placeholder);
            }
        }
        for (IpAddress address : plan.added()) {
            if (state.find(address).isEmpty() && !address.expiresWithin(ageSeconds)) {
                attempt(Verb.ADD, address.after(ageSeconds));
            }
        }
        state = restoreDependents();
        for (int pauses = 0; pauses < PAUSES_FOR_IPV6 && !tentative(state).isEmpty(); pauses++) {
            host.pause();
            state = host.state();
        }
        for (int pass = 0; pass < PASSES && !missing(state).isEmpty(); pass++) {
            state = restoreDependents();
        }
        return missing(state);
    }

    private IpState restoreDependents() throws IOException {
        IpState state = host.state();
        Set<IpRoute> routes = new HashSet<>(state.routes());
        Set<Gid> tentative = tentative(state);
        // Nearest first, since a gateway must be within reach.
        List<IpRoute> absent = wantedRoutes().stream()
                .filter(route -> !routes.contains(route))
                .filter(route -> route.source().filter(tentative::contains).isEmpty())
                .sorted(Comparator.comparingInt(route -> -route.scope()))
                .toList();
        surplus(state).forEach(route -> attempt(Verb.REMOVE, route));
        for (IpRoute route : absent) {
            IpRoute stripped = route.withoutSource();
            if (!route.isIpv4() && routes.contains(stripped) && !plan.routes().contains(stripped)) {
                attempt(Verb.REMOVE, stripped);
            }
            attempt(Verb.ADD, route);
        }
        Set<IpNeighbour> neighbours = new HashSet<>(state.neighbours());
        plan.neighbours().stream()
                .filter(neighbour -> !neighbours.contains(neighbour))
                .forEach(neighbour -> attempt(Verb.ADD, neighbour));
        IpState filled = host.state();
        rivals().forEach(rivals -> restoreOrder(rivals, filled));
        return host.state();
    }

    /** Never takes out the route that is in use. */
    private void restoreOrder(List<IpRoute> wanted, IpState state) {
        List<IpRoute> order = among(wanted, state);
        if (order.size() != wanted.size()) {
            return;
        }
        IpRoute first = wanted.get(0);
        if (!order.get(0).equals(first)) {
            attempt(Verb.REMOVE, first);
            attempt(Verb.PREPEND, first);
        }
        // Those that already follow one another rightly stay, and the rest go to the end one by one.
        int right = 1;
        for (IpRoute route : order) {
            if (right < wanted.size() && route.equals(wanted.get(right))) {
                right++;
            }
        }
        for (IpRoute route : wanted.subList(right, wanted.size())) {
            attempt(Verb.REMOVE, route);
            attempt(Verb.ADD, route);
        }
    }

    private List<String> missing(IpState state) {
        List<String> missing = new ArrayList<>();
        for (IpAddress address : plan.removed()) {
            Optional<IpAddress> now = state.find(address);
            if (now.isEmpty() && !address.expiresWithin(ageSeconds)) {
                missing.add("the address " + explain(address) + " is missing");
            } else if (now.filter(it -> it.isTentative() || it.isDuplicate()).isPresent()) {
                missing.add("the address " + address + " has not passed duplicate address detection");
            }
        }
        plan.placeholders().stream()
                .filter(placeholder -> state.find(placeholder).isPresent())
                .forEach(placeholder -> missing.add("the address " + explain(placeholder) + " is left over"));
        Sets.difference(new LinkedHashSet<>(wantedRoutes()), new HashSet<>(state.routes()))
                .forEach(route -> missing.add("the route " + explain(route) + " is missing"));
        surplus(state).forEach(route -> missing.add("the route " + explain(route) + " is left over"));
        Sets.difference(new LinkedHashSet<>(plan.neighbours()), new HashSet<>(state.neighbours()))
                .forEach(neighbour -> missing.add("the neighbour " + explain(neighbour) + " is missing"));
        for (List<IpRoute> rivals : rivals()) {
            List<IpRoute> order = among(rivals, state);
            if (order.size() == rivals.size() && !order.equals(rivals)) {
                missing.add("the routes to " + rivals.get(0).key().destination() + " are in another order");
            }
        }
        return missing;
    }

    /** Without those of a lease that has run out, which the kernel would have dropped. Its manager starts afresh. */
    private List<IpRoute> wantedRoutes() {
        List<IpAddress> expired = plan.removed().stream()
                .filter(address -> address.expiresWithin(ageSeconds))
                .toList();
        return expired.size() == plan.removed().size()
                ? List.of()
                : plan.routes().stream()
                        .filter(route -> expired.stream().noneMatch(route::belongsTo))
                        .toList();
    }

    /** The kernel makes a route to each address's subnet, even where the site had removed or replaced it. */
    private List<IpRoute> surplus(IpState state) {
        List<IpAddress> removed = plan.removed();
        return state.routes().stream()
                .filter(route -> removed.stream()
                        .anyMatch(address -> route.isPrefixRouteOf(address)
                                && state.addresses().contains(address)))
                .filter(route -> !plan.routes().contains(route))
                .toList();
    }

    private List<List<IpRoute>> rivals() {
        return wantedRoutes().stream().filter(IpRoute::isIpv4).collect(groupingBy(IpRoute::key)).values().stream()
                .filter(rivals -> rivals.size() > 1)
                .toList();
    }

    private static List<IpRoute> among(List<IpRoute> rivals, IpState state) {
        return state.routes().stream().filter(new HashSet<>(rivals)::contains).toList();
    }

    private Set<Gid> tentative(IpState state) {
        return plan.added().stream()
                .flatMap(address -> state.find(address).stream())
                .filter(IpAddress::isTentative)
                .map(IpAddress::gid)
                .collect(toSet());
    }

    /** One failure must not keep the rest from coming back. */
    private void attempt(Verb verb, IpObject object) {
        try {
            host.apply(verb, object);
        } catch (IOException e) {
            errors.put(object, String.valueOf(e.getMessage()));
        }
    }

    private String explain(IpObject object) {
        return object + (errors.containsKey(object) ? " (" + errors.get(object) + ")" : "");
    }
}
