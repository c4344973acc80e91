package io.gidwatch.watcher.repair;

import static java.util.stream.Collectors.toSet;

import io.gidwatch.roce.Gid;
import io.gidwatch.watcher.netlink.IpAddress;
import io.gidwatch.watcher.netlink.IpNeighbour;
import io.gidwatch.watcher.netlink.IpNetlink.Verb;
import io.gidwatch.watcher.netlink.IpRoute;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * How to repair one port: take some addresses off one interface and add them again in the right order, and then put back
 * what the kernel drops along with them.
 *
 * @param goal its layout is where the steps are predicted to leave each address
 * @param routes those that may be dropped, and those that they compete with, in the kernel's order
 */
record Plan(
        Goal goal, String netdev, int ifindex, List<Step> steps, List<IpRoute> routes, List<IpNeighbour> neighbours) {

    /** Adds or removes an address. */
    record Step(Verb verb, IpAddress address) {}

    /** The addresses that were there before, and are taken off. */
    List<IpAddress> removed() {
        return steps.stream()
                .takeWhile(step -> step.verb() == Verb.REMOVE)
                .map(Step::address)
                .toList();
    }

    /** The addresses that are added only to keep a slot for a moment. */
    List<IpAddress> placeholders() {
        return addresses(Verb.REMOVE).skip(removed().size()).toList();
    }

    /** The addresses that are added to stay, each primary before its secondaries. */
    List<IpAddress> added() {
        List<IpAddress> placeholders = placeholders();
        return addresses(Verb.ADD)
                .filter(address -> !placeholders.contains(address))
                .toList();
    }

    /** Every GID that leaves or takes a slot on the way. */
    Set<Gid> gidsMoved() {
        return steps.stream().map(step -> step.address().gid()).collect(toSet());
    }

    private Stream<IpAddress> addresses(Verb verb) {
        return steps.stream().filter(step -> step.verb() == verb).map(Step::address);
    }

    /** A line for each thing that it does. */
    List<String> describe() {
        List<String> lines = new ArrayList<>();
        for (Step step : steps) {
            IpAddress address = step.address();
            String index = "index " + goal.layout().get(address.gid());
            lines.add(
                    step.verb() == Verb.REMOVE
                            ? "remove %s from %s".formatted(address, netdev)
                            : placeholders().contains(address)
                                    ? "add %s to %s, to keep %s for a moment".formatted(address, netdev, index)
                                    : "add %s to %s, which takes %s".formatted(address, netdev, index));
        }
        routes.forEach(route -> lines.add("keep the route " + route));
        neighbours.forEach(neighbour -> lines.add("keep the neighbour " + neighbour));
        return lines;
    }
}
