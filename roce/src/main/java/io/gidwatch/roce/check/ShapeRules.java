package io.gidwatch.roce.check;

import io.gidwatch.roce.GidEntry;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** What one table shows by itself. Only a hole is proof: the other shapes have harmless causes too. */
final class ShapeRules {
    private ShapeRules() {}

    static List<Finding> judge(Layout layout, GidEntry job) {
        List<Finding> findings = new ArrayList<>();
        hole(layout, job)
                .or(() -> order(layout, job))
                .or(() -> gap(layout, job))
                .ifPresent(findings::add);
        layout.addresses().stream()
                .filter(other -> !other.equals(job))
                .flatMap(other -> hole(layout, other).stream())
                .findFirst()
                .ifPresent(finding -> findings.add(finding.as(Severity.WARNING)));
        return findings;
    }

    private static Optional<Finding> hole(Layout layout, GidEntry entry) {
        return layout.hole(entry)
                .map(slot -> Finding.fault(
                        Code.GID_HOLE,
                        "Index %d is empty and %s is at %d: the address was added again while its slot was held."
                                .formatted(slot, layout.describe(entry), entry.index()),
                        Remedies.REPAIR));
    }

    private static Optional<Finding> order(Layout layout, GidEntry job) {
        List<GidEntry> entries = layout.table().entries();
        boolean addressFirst = !layout.isSparse() && entries.get(0).gid().isRoutable();
        for (GidEntry entry : addressFirst ? entries : List.of(job)) {
            GidEntry twin = layout.partedTwin(entry).orElse(null);
            if (twin != null) {
                return Optional.of(Finding.warning(
                        Code.GID_ORDER,
                        ("The two entries of %s are apart, at %d and %d, though the kernel adds them together."
                                        + " One table cannot tell whether GIDs have moved.")
                                .formatted(entry.gid(), twin.index(), entry.index()),
                        Remedies.COMPARE));
            }
        }
        return Optional.empty();
    }

    private static Optional<Finding> gap(Layout layout, GidEntry job) {
        List<GidEntry> entries = layout.table().entries();
        if (layout.isSparse()) {
            return Optional.of(Finding.note(
                    Code.SPARSE_TABLE,
                    "The table starts at index " + entries.get(0).index()
                            + ", as in a pod or a filtered dump. Gaps are normal there, and can hide a hole.",
                    null));
        }
        int gap = 0;
        while (gap < entries.size() && entries.get(gap).index() == gap) {
            gap++;
        }
        if (gap > job.index() || !layout.port().whole()) {
            return Optional.empty();
        }
        // A port's own address is added before its children's, so they seldom leave a gap below it.
        return Optional.of(new Finding(
                Code.GID_GAP,
                layout.isOwn(job) ? Severity.WARNING : Severity.NOTE,
                ("Index %d is empty, below %s at %d. One table cannot tell whether that GID moved or another address"
                                + " was removed.")
                        .formatted(gap, layout.describe(job), job.index()),
                Remedies.COMPARE));
    }
}
