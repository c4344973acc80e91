package io.gidwatch.roce.check;

import com.google.common.collect.Maps;
import io.gidwatch.roce.Gid;
import io.gidwatch.roce.GidEntry;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Compares each port with its host's other ports, and with the port of the same name on other hosts. */
final class PeerRules {
    private static final String NO_INDEX = "no index";

    private final IdentityHashMap<Verdict, List<Finding>> found = new IdentityHashMap<>();
    private final List<Remark> remarks = new ArrayList<>();

    private PeerRules() {}

    /** Takes the verdicts host by host. */
    static Report judge(List<List<Verdict>> hosts) {
        PeerRules rules = new PeerRules();
        Map<String, List<Verdict>> namesakes = new LinkedHashMap<>();
        for (List<Verdict> host : hosts) {
            rules.withinHost(host.stream().filter(port -> port.jobGid() != null).toList());
            host.forEach(port -> namesakes
                    .computeIfAbsent(port.port().label(), unused -> new ArrayList<>())
                    .add(port));
        }
        namesakes.values().forEach(rules::acrossHosts);
        rules.missingPorts(
                hosts,
                Maps.filterValues(namesakes, ports -> 2 * inUse(ports) > hosts.size())
                        .keySet());
        List<Verdict> ports = hosts.stream()
                .flatMap(List::stream)
                .map(port -> port.with(rules.found.getOrDefault(port, List.of())))
                .toList();
        return new Report(ports, rules.remarks);
    }

    private static long inUse(List<Verdict> ports) {
        return ports.stream().filter(port -> port.jobGid() != null).count();
    }

    /** Only a note: a storage NIC, or one of another make, rightly differs from the compute NICs. */
    private void withinHost(List<Verdict> ports) {
        Vote<String> vote = new Vote<>(ports.stream().map(PeerRules::home).toList());
        for (Verdict port : ports) {
            if (!vote.isUnanimous() && !vote.winner().equals(Optional.of(home(port)))) {
                add(
                        port,
                        Finding.note(
                                Code.INDEX_DIFFERS,
                                "This host's ports differ (" + vote.tally() + "), so no one pin fits them all.",
                                null));
            }
        }
    }

    private void acrossHosts(List<Verdict> namesakes) {
        List<Verdict> ports = namesakes.stream()
                .filter(port -> port.port().roce() && (port.port().whole() || port.jobGid() != null))
                .toList();
        // Each pod has slots of its own, so that pods differ as a matter of course.
        List<Verdict> voters = ports.stream().filter(port -> !isPod(port)).toList();
        Vote<String> vote = new Vote<>(voters.stream().map(PeerRules::home).toList());
        for (Verdict port : voters) {
            String index = index(port.index());
            String usual = vote.winner().orElse(null);
            if (usual == null) {
                add(
                        port,
                        Finding.warning(
                                Code.HOSTS_DIFFER,
                                "It has %s here. The hosts differ, with no majority: %s."
                                        .formatted(index, vote.tally()),
                                remedy(port)));
            } else if (!usual.equals(index) && voters.size() > 1) {
                add(
                        port,
                        new Finding(
                                Code.ODD_ONE_OUT,
                                usual.equals(NO_INDEX) ? Severity.NOTE : Severity.WARNING,
                                "It has %s here, but %s on %s hosts.".formatted(index, usual, vote.share(usual)),
                                remedy(port)));
            }
        }
        Vote<String> all = new Vote<>(ports.stream().map(PeerRules::home).toList());
        for (Verdict port : ports) {
            if (isPod(port) && !all.isUnanimous() && !all.winner().equals(Optional.of(home(port)))) {
                add(
                        port,
                        Finding.note(
                                Code.HOSTS_DIFFER,
                                "The hosts differ (" + all.tally()
                                        + "), as pods and filtered dumps may. No one pin fits them all.",
                                remedy(port)));
            }
        }
        voters.stream()
                .filter(port -> addresses(port).size() > 1 && vote.winner().equals(Optional.of(index(port.index()))))
                .collect(Collectors.groupingBy(port -> addresses(port).size()))
                .values()
                .forEach(this::swappedAddresses);
    }

    /** A dump shows no subnets, but like networks sort alike on every host. */
    private void swappedAddresses(List<Verdict> ports) {
        Vote<Integer> vote = new Vote<>(ports.stream().map(PeerRules::rank).toList());
        vote.winner()
                .ifPresent(usual -> ports.stream()
                        .filter(port -> rank(port) != usual)
                        .forEach(port -> add(
                                port,
                                Finding.warning(
                                        Code.ODD_ONE_OUT,
                                        "Its addresses are in another order than on %s hosts, so %s may be on another network."
                                                .formatted(vote.share(usual), index(port.index())),
                                        Remedies.COMPARE))));
    }

    private static List<Gid> addresses(Verdict port) {
        GidEntry job = port.jobGid();
        return port.port().table().entries().stream()
                .filter(entry ->
                        job != null && job.gid().isIpv4() && entry.gid().isIpv4())
                .map(GidEntry::gid)
                .distinct()
                .sorted(Comparator.comparingLong(Gid::low))
                .toList();
    }

    private static int rank(Verdict port) {
        return addresses(port).indexOf(Objects.requireNonNull(port.jobGid()).gid());
    }

    /** A host with devices of its own in their place is of another kind, and lacks nothing. */
    private void missingPorts(List<List<Verdict>> hosts, Set<String> usualView) {
        List<String> usual = List.copyOf(usualView);
        for (List<Verdict> host : hosts) {
            Set<String> labels = host.stream().map(port -> port.port().label()).collect(Collectors.toSet());
            List<String> missing =
                    usual.stream().filter(label -> !labels.contains(label)).toList();
            if (!missing.isEmpty() && missing.size() < usual.size() && inUse(host) < usual.size()) {
                remarks.add(new Remark(
                        host.get(0).host(),
                        Finding.warning(
                                Code.ODD_ONE_OUT,
                                "It lacks " + String.join(", ", missing) + ", which most hosts have.",
                                "Look for the device in lspci and dmesg on this host.")));
            }
        }
    }

    private static boolean isPod(Verdict port) {
        return port.jobGid() != null && port.port().table().at(0).isEmpty();
    }

    /** A port with a hole counts at the index that it has left, so that it casts no doubt on sound ones. */
    private static String home(Verdict port) {
        GidEntry job = port.jobGid();
        if (job == null || port.findings().stream().noneMatch(finding -> finding.severity() == Severity.FAULT)) {
            return index(port.index());
        }
        Layout layout = new Layout(port.port(), null);
        return index(layout.table().at(job.index()).flatMap(layout::hole).orElse(job.index()));
    }

    private static String index(@Nullable Integer index) {
        return index == null ? NO_INDEX : "index " + index;
    }

    private static String remedy(Verdict port) {
        return port.jobGid() == null
                ? "If jobs need this port, give it its address."
                : Remedies.UNPIN + ". To pin, first make the tables alike.";
    }

    private void add(Verdict port, Finding finding) {
        found.computeIfAbsent(port, unused -> new ArrayList<>()).add(finding);
    }
}
