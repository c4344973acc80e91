package io.gidwatch.lab.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;

/** Times whole commands, their start included. */
final class Timing {
    private static final int RUNS = 3;

    private Timing() {}

    /** Times a command that is given the file as its last argument, and must print the expected text. */
    static void time(Path file, String expected, String... command) throws IOException, InterruptedException {
        String[] whole = Arrays.copyOf(command, command.length + 1);
        whole[command.length] = file.toString();
        double[] seconds = new double[RUNS];
        for (int i = 0; i < RUNS; i++) {
            long start = System.nanoTime();
            run(List.of(whole), expected);
            seconds[i] = (System.nanoTime() - start) / 1e9;
        }
        Arrays.sort(seconds);
        System.out.printf(
                Locale.ROOT,
                "  %5.0f MB/s  median %.2f s (%.2f to %.2f)  load %.4s  %s%n",
                Files.size(file) / 1e6 / seconds[RUNS / 2],
                seconds[RUNS / 2],
                seconds[0],
                seconds[RUNS - 1],
                Files.readString(Path.of("/proc/loadavg")),
                String.join(" ", command));
    }

    static void run(List<String> command, String expected) throws IOException, InterruptedException {
        Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        if (process.waitFor() > 1 || !output.contains(expected)) {
            throw new IllegalStateException(command + " did not answer " + expected + ", but: " + output);
        }
    }
}
