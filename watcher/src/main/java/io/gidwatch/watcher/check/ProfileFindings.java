package io.gidwatch.watcher.check;

import io.gidwatch.roce.check.Code;
import io.gidwatch.roce.check.Finding;
import io.gidwatch.roce.check.Host;
import io.gidwatch.roce.check.Port;
import io.gidwatch.roce.check.Remark;
import io.gidwatch.roce.check.Report;
import io.gidwatch.schemas.PortName;
import io.gidwatch.watcher.profile.Comparison;
import io.gidwatch.watcher.profile.PortFacts;
import io.gidwatch.watcher.profile.Profile;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Adds a site profile's differences to a report. What could not be compared is said too, lest it seem to pass. */
public final class ProfileFindings {
    private final Map<String, List<Finding>> byPort = new HashMap<>();
    private final List<Remark> remarks = new ArrayList<>();

    private ProfileFindings(@Nullable String host, List<Comparison> comparisons) {
        Map<Map.Entry<String, String>, List<String>> unchecked = new LinkedHashMap<>();
        for (Comparison comparison : comparisons) {
            PortName name = comparison.port();
            String port = name == null ? "" : LiveCheck.label(name);
            if (comparison instanceof Comparison.Differs differs) {
                add(
                        host,
                        port,
                        Finding.fault(
                                Code.CONFIG_DRIFT, "Against the profile, " + differs.what() + ".", differs.remedy()));
            } else if (comparison instanceof Comparison.NotChecked skipped) {
                unchecked
                        .computeIfAbsent(Map.entry(port, skipped.why()), unused -> new ArrayList<>())
                        .add(skipped.setting().key());
            }
        }
        unchecked.forEach((where, keys) -> add(
                host,
                where.getKey(),
                Finding.note(
                        Code.NOT_CHECKED,
                        "Not checked: %s, since %s.".formatted(String.join(", ", keys), where.getValue()),
                        null)));
    }

    private void add(@Nullable String host, String port, Finding finding) {
        if (port.isEmpty()) {
            remarks.add(new Remark(host, finding));
        } else {
            byPort.computeIfAbsent(port, unused -> new ArrayList<>()).add(finding);
        }
    }

    static Report ofNode(Report report, String host, List<Comparison> comparisons) {
        ProfileFindings found = new ProfileFindings(host, comparisons);
        return report.withEach(
                        verdict -> found.byPort.getOrDefault(verdict.port().label(), List.of()))
                .with(found.remarks);
    }

    /** A dump shows the count of ports and their tables, and nothing else. */
    public static Report ofDumps(Report report, List<Host> hosts, Profile profile) {
        IdentityHashMap<Port, List<Finding>> findings = new IdentityHashMap<>();
        List<Remark> remarks = new ArrayList<>();
        for (Host host : hosts) {
            List<PortFacts> facts =
                    host.ports().stream().map(ProfileFindings::facts).toList();
            boolean complete = host.ports().stream().allMatch(Port::whole);
            ProfileFindings found = new ProfileFindings(host.name(), profile.compare(facts, complete));
            host.ports()
                    .forEach(port ->
                            findings.put(port, found.byPort.getOrDefault(LiveCheck.label(name(port)), List.of())));
            remarks.addAll(found.remarks);
        }
        return report.withEach(verdict -> findings.getOrDefault(verdict.port(), List.of()))
                .with(remarks);
    }

    private static PortFacts facts(Port port) {
        PortFacts facts = PortFacts.ofTable(name(port), port.table());
        return port.whole() ? facts : new PortFacts(facts.name(), facts.state(), null, null, Map.of());
    }

    private static PortName name(Port port) {
        return PortName.newBuilder()
                .setId(port.label())
                .setDevice(Objects.requireNonNullElse(port.device(), "table"))
                .setNumber(port.number())
                .build();
    }
}
