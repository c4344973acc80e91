package io.gidwatch.roce.dumps;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import com.google.common.base.Ascii;
import io.gidwatch.roce.check.Check;
import io.gidwatch.roce.check.Finding;
import io.gidwatch.roce.check.Report;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;

/** Dumps to test with, and reports in one line. */
public final class Pastes {
    static final Path CASES = Path.of("src/test/resources/cases");

    private Pastes() {}

    static String ofCase(String file) throws IOException {
        return Files.readString(CASES.resolve(file));
    }

    /** A ConnectX with the address 10.1.0.NODE, whose RoCE v2 GID is at this index. */
    public static String showGids(int node, int index) {
        return """
                DEV\tPORT\tINDEX\tGID\t\t\t\t\tIPv4  \t\tVER\tDEV
                ---\t----\t-----\t---\t\t\t\t\t------------  \t---\t---
                mlx5_0\t1\t0\tfe80:0000:0000:0000:0000:0000:0000:%1$04x\t\t\tv1\teth2
                mlx5_0\t1\t1\tfe80:0000:0000:0000:0000:0000:0000:%1$04x\t\t\tv2\teth2
                mlx5_0\t1\t2\t0000:0000:0000:0000:0000:ffff:0a01:%1$04x\t10.1.0.%1$d  \tv1\teth2
                mlx5_0\t1\t%2$d\t0000:0000:0000:0000:0000:ffff:0a01:%1$04x\t10.1.0.%1$d  \tv2\teth2
                n_gids_found=4
                """.formatted(node, index);
    }

    public static String eachLine(String prefix, String text) {
        return text.lines().map(line -> prefix + line + "\n").collect(joining());
    }

    public static Dump read(String text) throws IOException, DumpException {
        return Dump.read("paste", new ByteArrayInputStream(text.getBytes(UTF_8)));
    }

    public static String answer(String text, Integer pin) throws IOException, DumpException {
        Dump dump = read(text);
        return brief(Check.of(dump.hosts(), pin).with(dump.remarks()));
    }

    /** {@code n1 mlx5_0:1=4 fault:GID_HOLE} for each port, and then the remarks. */
    public static String brief(Report report) {
        Stream<String> ports = report.ports().stream()
                .map(port -> host(port.host()) + port.port().label() + "=" + port.index()
                        + port.findings().stream()
                                .map(finding -> " " + brief(finding))
                                .collect(joining()));
        Stream<String> remarks = report.remarks().stream().map(remark -> host(remark.host()) + brief(remark.finding()));
        return Stream.concat(ports, remarks).collect(joining("; "));
    }

    private static String brief(Finding finding) {
        return Ascii.toLowerCase(finding.severity().name()) + ":" + finding.code();
    }

    private static String host(String name) {
        return name == null ? "" : name + " ";
    }
}
