package io.gidwatch.lab.bench;

import static com.google.common.base.Preconditions.checkState;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.gidwatch.hooks.slurm.Slurm;
import io.gidwatch.hooks.slurm.SlurmSettings;
import io.gidwatch.schemas.DrainedBy;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** What a real Slurm of four nodes adds to a drain: the check just before it, and the drain itself. Needs root. */
final class SlurmBenchmark {
    private SlurmBenchmark() {}

    public static void main(String[] args) throws Exception {
        Path folder = Files.createTempDirectory("slurm");
        Process lab = new ProcessBuilder("lab/slurm", "run", folder.toString())
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        try {
            checkState("ready".equals(lab.inputReader(UTF_8).readLine()), "Slurm did not start");
            SlurmSettings settings = new SlurmSettings();
            settings.bin = folder.resolve("bin").toString();
            Slurm slurm = new Slurm(settings);
            Samples times = new Samples();
            for (int i = 0; i < 100; i++) {
                long began = System.nanoTime();
                slurm.nodes(List.of("n1"));
                slurm.drain("n1", "gidwatch: a benchmark");
                times.add(System.nanoTime() - began);
                checkState(slurm.nodes(List.of("n1")).get(0).drainedBy() == DrainedBy.GIDWATCH);
                slurm.release("n1");
            }
            times.print("Real Slurm's own time for a check and a drain");
        } finally {
            lab.getOutputStream().close();
            lab.waitFor();
        }
    }
}
