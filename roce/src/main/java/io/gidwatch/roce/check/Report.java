package io.gidwatch.roce.check;

import java.util.List;
import java.util.stream.Stream;

/** All that a check says. */
public record Report(List<Verdict> ports, List<Remark> remarks) {
    public long count(Severity severity) {
        return Stream.concat(
                        ports.stream().flatMap(port -> port.findings().stream()),
                        remarks.stream().map(Remark::finding))
                .filter(finding -> finding.severity() == severity)
                .count();
    }

    public Report with(List<Remark> more) {
        return new Report(ports, Stream.concat(more.stream(), remarks.stream()).toList());
    }
}
