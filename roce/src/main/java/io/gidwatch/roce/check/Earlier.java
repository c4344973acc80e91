package io.gidwatch.roce.check;

import com.google.common.collect.Sets;
import io.gidwatch.roce.Gid;
import io.gidwatch.roce.GidEntry;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds the hosts and ports of a dump in an earlier one: by name or, where a name is lacking, by a GID. */
final class Earlier {
    private final List<Host> hosts;
    private final IdentityHashMap<Host, Host> earlierHosts = new IdentityHashMap<>();
    private final List<Host> unmatched;

    Earlier(List<Host> before, List<Host> hosts) {
        this.hosts = hosts;
        Map<Object, Host> known = new HashMap<>();
        Set<Object> shared = new HashSet<>();
        before.forEach(host -> marks(host)
                .distinct()
                .filter(mark -> known.put(mark, host) != null)
                .forEach(shared::add));
        known.keySet().removeAll(shared);
        for (Host host : hosts) {
            boolean onlyPair = before.size() == 1
                    && hosts.size() == 1
                    && (host.name() == null || before.get(0).name() == null);
            marks(host)
                    .flatMap(mark -> Stream.ofNullable(known.get(mark)))
                    .findFirst()
                    .or(() -> onlyPair ? Optional.of(before.get(0)) : Optional.empty())
                    .ifPresent(earlier -> earlierHosts.put(host, earlier));
        }
        Set<Host> matched = Sets.newIdentityHashSet();
        matched.addAll(earlierHosts.values());
        unmatched = before.stream().filter(host -> !matched.contains(host)).toList();
    }

    /** What identifies a host, the surest first. A link-local GID is made of a MAC. */
    private static Stream<Object> marks(Host host) {
        return Stream.concat(
                Stream.ofNullable(host.name()), host.ports().stream().flatMap(Earlier::linkLocal));
    }

    private static Stream<Gid> linkLocal(Port port) {
        return port.table().entries().stream().map(GidEntry::gid).filter(Gid::isLinkLocal);
    }

    @Nullable
    Port port(Host host, Port port) {
        Host earlier = earlierHosts.get(host);
        return earlier == null ? null : counterpart(port, earlier).orElse(null);
    }

    /** Devices can change their names at a reboot, so a GID in common outranks the name. */
    private static Optional<Port> counterpart(Port port, Host other) {
        Set<Gid> gids = linkLocal(port).collect(Collectors.toSet());
        return other.ports().stream()
                .filter(candidate -> candidate.label().equals(port.label())
                        || linkLocal(candidate).anyMatch(gids::contains))
                .min(Comparator.comparing(
                                (Port candidate) -> linkLocal(candidate).noneMatch(gids::contains))
                        .thenComparing(candidate -> !candidate.label().equals(port.label())));
    }

    /** The ports that had an address, and are not listed any more. */
    List<Verdict> lostPorts() {
        List<Verdict> lost = new ArrayList<>();
        for (Host host : hosts) {
            for (Port old : earlierHosts.getOrDefault(host, host).ports()) {
                if (!new Layout(old, null).addresses().isEmpty()
                        && counterpart(old, host).isEmpty()) {
                    lost.add(Verdict.ofLost(
                            host.name(),
                            old.device(),
                            old.number(),
                            "It is only in the earlier dump: it is gone, or was filtered out."));
                }
            }
        }
        return lost;
    }

    List<Remark> uncompared() {
        return Stream.concat(
                        hosts.stream()
                                .filter(host -> !earlierHosts.containsKey(host))
                                .map(host -> uncompared(host, "It is not in the earlier dump")),
                        unmatched.stream().map(host -> uncompared(host, "It is only in the earlier dump")))
                .toList();
    }

    private static Remark uncompared(Host host, String why) {
        return new Remark(
                host.name(),
                Finding.warning(
                        Code.NOT_CHECKED,
                        why + ", so nothing was compared.",
                        "Give --before a dump of the same hosts."));
    }
}
