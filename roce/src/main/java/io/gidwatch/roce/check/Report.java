package io.gidwatch.roce.check;

import java.util.List;
import java.util.function.Function;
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

    /** Whether every table could be read to its end. If not, the lack of a fault proves little. */
    public boolean isComplete() {
        return ports.stream().allMatch(verdict -> verdict.port().whole())
                && remarks.stream().noneMatch(remark -> remark.finding().code() == Code.UNREADABLE_ROW);
    }

    /** With further findings for each port. */
    public Report withEach(Function<Verdict, List<Finding>> more) {
        return new Report(
                ports.stream().map(port -> port.with(more.apply(port))).toList(), remarks);
    }

    public Report withPorts(List<Verdict> more) {
        return new Report(Stream.concat(ports.stream(), more.stream()).toList(), remarks);
    }

    public Report with(List<Remark> more) {
        return new Report(ports, Stream.concat(more.stream(), remarks.stream()).toList());
    }
}
