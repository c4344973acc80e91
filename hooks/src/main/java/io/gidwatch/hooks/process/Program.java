package io.gidwatch.hooks.process;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** Runs a program: never through a shell, within a time limit, and keeping only so much of what it prints. */
public final class Program {
    private static final int MOST_ERROR_BYTES = 64 << 10;

    /**
     * How a program ended.
     *
     * @param whole false if the output was too long, or if something that the program left behind still held it open
     */
    public record Exit(int status, String output, boolean whole, String errors) {}

    private Program() {}

    /**
     * Unless the program ends in time, it is killed with its descendants.
     *
     * @throws IOException if it cannot be started
     */
    public static Exit run(ProcessBuilder program, byte[] input, Duration limit, int mostOutputBytes)
            throws IOException, TimeoutException, InterruptedException {
        long deadline = System.nanoTime() + limit.toNanos();
        Process process = program.start();
        try {
            Capture output = new Capture(process.getInputStream(), mostOutputBytes);
            Capture errors = new Capture(process.getErrorStream(), MOST_ERROR_BYTES);
            background(() -> feed(process, input));
            for (Thread reader : List.of(background(output), background(errors))) {
                TimeUnit.NANOSECONDS.timedJoin(reader, deadline - System.nanoTime());
            }
            if (!process.waitFor(deadline - System.nanoTime(), TimeUnit.NANOSECONDS)) {
                throw new TimeoutException();
            }
            boolean whole = output.whole;
            return new Exit(process.exitValue(), output.kept.toString(UTF_8), whole, errors.kept.toString(UTF_8));
        } finally {
            if (process.isAlive()) {
                // A wrapper script would otherwise leave the real command to act later.
                List<ProcessHandle> children = process.descendants().toList();
                process.toHandle().destroyForcibly();
                children.forEach(ProcessHandle::destroyForcibly);
            }
        }
    }

    private static void feed(Process process, byte[] input) {
        try (OutputStream pipe = process.getOutputStream()) {
            pipe.write(input);
        } catch (IOException unread) {
            // A program need not read its input. Its status says how it went.
        }
    }

    private static Thread background(Runnable work) {
        Thread thread = new Thread(work, "gidwatch-pipe");
        thread.setDaemon(true);
        thread.start();
        return thread;
    }

    /** Reads a stream to its end, so that the writer never blocks, and keeps its start. */
    private static final class Capture implements Runnable {
        final ByteArrayOutputStream kept = new ByteArrayOutputStream();
        volatile boolean whole;

        private final InputStream stream;
        private final int mostBytes;

        Capture(InputStream stream, int mostBytes) {
            this.stream = stream;
            this.mostBytes = mostBytes;
        }

        @Override
        public void run() {
            byte[] chunk = new byte[8192];
            long total = 0;
            try (stream) {
                for (int count = stream.read(chunk); count >= 0; count = stream.read(chunk)) {
                    kept.write(chunk, 0, Math.min(count, mostBytes - kept.size()));
                    total += count;
                }
                whole = total <= mostBytes;
            } catch (IOException broken) {
                whole = false;
            }
        }
    }
}
