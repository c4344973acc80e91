package io.gidwatch.node.explain;

import com.google.common.base.Strings;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.function.LongSupplier;

/** A line that says how much has been read, and is gone again before the answer. A quick run never shows it. */
final class Progress implements AutoCloseable {
    private static final long PERIOD = Duration.ofMillis(250).toNanos();
    private static final int MEGABYTE = 1_000_000;

    private final PrintWriter terminal;
    private final long total;
    private final LongSupplier nanos;
    private long due;
    private long done;
    private int width;

    /** The total is in bytes, and is 0 if it is not known. */
    Progress(PrintWriter terminal, long total, LongSupplier nanos) {
        this.terminal = terminal;
        this.total = total;
        this.nanos = nanos;
        due = nanos.getAsLong() + PERIOD;
    }

    /** Shows on standard error if that is a terminal, and nowhere otherwise. */
    static Progress onStandardError(PrintWriter err, long total) {
        return new Progress(isTerminal() ? err : new PrintWriter(Writer.nullWriter()), total, System::nanoTime);
    }

    /** {@link System#console} cannot tell: it asks about standard input and output, which are often pipes here. */
    private static boolean isTerminal() {
        try {
            String target = Files.readSymbolicLink(Path.of("/proc/self/fd/2")).toString();
            return target.startsWith("/dev/pts/") || target.startsWith("/dev/tty");
        } catch (IOException e) {
            return false;
        }
    }

    void advance(int bytes) {
        done += bytes;
        long now = nanos.getAsLong();
        if (now - due >= 0) {
            due = now + PERIOD;
            String line = "Read " + done / MEGABYTE
                    + (total < Math.max(done, 1)
                            ? " MB"
                            : " of " + total / MEGABYTE + " MB (" + 100 * done / total + "%)");
            width = Math.max(width, line.length());
            show(Strings.padEnd(line, width, ' '));
        }
    }

    @Override
    public void close() {
        if (width > 0) {
            show(" ".repeat(width) + "\r");
        }
    }

    private void show(String text) {
        terminal.print("\r" + text);
        terminal.flush();
    }
}
