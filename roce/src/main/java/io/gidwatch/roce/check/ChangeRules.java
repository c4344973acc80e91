package io.gidwatch.roce.check;

import io.gidwatch.roce.Gid;
import io.gidwatch.roce.GidEntry;
import io.gidwatch.roce.check.Expected.Baseline;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Compares a table with its baseline, or with an earlier dump. A GID is followed by its address. */
final class ChangeRules {
    private final Layout now;
    private final @Nullable Layout before;
    private final @Nullable Baseline baseline;

    ChangeRules(Layout now, Expected expected) {
        this.now = now;
        Port earlier = expected.before();
        before = earlier == null ? null : new Layout(earlier, expected.subnet());
        baseline = before == null ? expected.baseline() : baselineOf(before);
    }

    private static @Nullable Baseline baselineOf(Layout layout) {
        return layout.addresses().stream()
                .findFirst()
                .map(job -> new Baseline(layout.hole(job).orElse(job.index()), job.gid()))
                .orElse(null);
    }

    boolean hasBaseline() {
        return baseline != null;
    }

    /** The baseline's address wherever it is, or else what stands in its slot, or else the fittest. */
    Optional<GidEntry> jobEntry() {
        Optional<GidEntry> fittest = now.addresses().stream().findFirst();
        if (baseline == null || fittest.isEmpty()) {
            return fittest;
        }
        Gid address = baseline.address();
        int index = baseline.index();
        List<GidEntry> alike = now.addresses().stream()
                .filter(entry -> entry.version() == fittest.get().version())
                .filter(entry ->
                        entry.gid().isIpv4() == (address == null ? fittest.get().gid() : address).isIpv4())
                .toList();
        return alike.stream()
                .filter(entry -> entry.gid().equals(address) || entry.index() == index)
                .min(Comparator.comparing((GidEntry entry) -> !entry.gid().equals(address))
                        .thenComparing(entry -> entry.index() != index))
                .or(() -> fittest);
    }

    List<Finding> judge(@Nullable GidEntry job) {
        List<Finding> findings = new ArrayList<>();
        if (baseline != null) {
            ofJobGid(baseline, job).ifPresent(findings::add);
        }
        if (before != null && baseline != null) {
            Set<Gid> seen = new HashSet<>();
            for (GidEntry old : before.addresses()) {
                if (seen.add(old.gid())) {
                    ofAddress(old, old.gid().equals(baseline.address()), findings.isEmpty())
                            .ifPresent(findings::add);
                }
            }
        }
        return findings;
    }

    private Optional<Finding> ofJobGid(Baseline home, @Nullable GidEntry job) {
        Gid address = home.address();
        if (job == null || (address != null && !succeeds(job, address))) {
            String what = address == null ? "There is no GID for jobs at" : "The GID of " + address + " is gone from";
            Finding lost = Finding.fault(Code.GID_LOST, what + " index " + home.index() + ".", Remedies.REPAIR);
            return now.port().whole() ? Optional.of(lost) : Optional.empty();
        }
        boolean same = job.gid().equals(address);
        if (job.index() != home.index()) {
            String format = same ? "%s moved from index %d to %d." : "%s is not at index %d but at %d.";
            String message = format.formatted(sentence(job), home.index(), job.index());
            return Optional.of(Finding.fault(Code.GID_MOVED, message, Remedies.REPAIR));
        }
        return same || address == null
                ? Optional.empty()
                : Optional.of(Finding.note(
                        Code.ADDRESS_CHANGED,
                        "Index %d holds %s in place of %s.".formatted(job.index(), job.gid(), address),
                        null));
    }

    /** Neither an address of the other family, nor a v1 entry, nor one that was there all along hides a loss. */
    private boolean succeeds(GidEntry job, Gid address) {
        int version = before == null ? 2 : before.addresses().get(0).version();
        boolean bystander = before != null && before.withAddress(job.gid()).isPresent();
        return (job.version() >= version
                        || (before != null && before.isGuess(before.addresses().get(0))))
                && (job.gid().equals(address) || (job.gid().isIpv4() == address.isIpv4() && !bystander));
    }

    /** Any address of the earlier dump. That of the job GID has been judged, unless it has left a hole's far side. */
    private Optional<Finding> ofAddress(GidEntry old, boolean ofJob, boolean nothingFound) {
        GidEntry entry = now.addresses().stream()
                .filter(other -> other.gid().equals(old.gid()) && other.version() == old.version())
                .min(Comparator.comparing(other -> other.index() != old.index()))
                .orElse(null);
        if (entry == null) {
            String message = "The GID of %s is gone from index %d.".formatted(old.gid(), old.index());
            return ofJob || !now.port().whole()
                    ? Optional.empty()
                    : Optional.of(Finding.warning(
                            Code.GID_LOST, message, "If jobs use this address, add it to its interface again."));
        }
        if (entry.index() == old.index() || (ofJob && !nothingFound)) {
            return Optional.empty();
        }
        String message = "%s moved from index %d to %d".formatted(sentence(entry), old.index(), entry.index());
        return Optional.of(
                ofJob
                        ? Finding.note(
                                Code.GID_MOVED, message + ", which closed a hole.", "Restart jobs that began before.")
                        : Finding.fault(Code.GID_MOVED, message + ".", Remedies.REPAIR));
    }

    private String sentence(GidEntry entry) {
        return "T" + now.describe(entry).substring(1);
    }
}
