package io.gidwatch.lab.chaos;

import static org.awaitility.Awaitility.await;

import io.gidwatch.lab.bench.ScriptedNode;
import io.gidwatch.lab.slurm.SlurmLab;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;

/** A node on which, over and over, a real job starts, loses its GID, and must be requeued, and the node is repaired. */
final class Victim {
    /** Those that have been through it. */
    final List<String> jobs = new CopyOnWriteArrayList<>();

    private final SlurmLab slurm;
    private final Path folder;
    private final String node;
    private final CompletableFuture<Void> story;
    private volatile boolean wanted = true;

    Victim(SlurmLab slurm, Path folder) {
        this.slurm = slurm;
        this.folder = folder;
        node = folder.getFileName().toString();
        story = CompletableFuture.runAsync(this::repeat, task -> new Thread(task, node).start());
    }

    private void repeat() {
        try {
            while (wanted) {
                String job = slurm.submit("--nodelist=" + node, SlurmLab.FOR_EVER);
                until("start " + job, () -> slurm.job(job, "State").equals("RUNNING"));
                ScriptedNode.tell(folder, "fault " + job);
                until("requeue " + job, () -> !slurm.job(job, "RestartCnt").equals("0"));
                ScriptedNode.tell(folder, "repair");
                until("be released after " + job, () -> !slurm.isDrained(node));
                slurm.run("scancel", job);
                jobs.add(job);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private void until(String what, Callable<Boolean> condition) {
        await(node + " to " + what)
                .atMost(Duration.ofMinutes(5))
                .pollInterval(Duration.ofMillis(500))
                .dontCatchUncaughtExceptions()
                .until(condition);
    }

    /** Whether it has been through more than this many. Throws what ended its story, if anything has. */
    boolean isPast(int count) {
        story.getNow(null);
        return jobs.size() > count;
    }

    /** After the round that is under way. */
    CompletableFuture<Void> stop() {
        wanted = false;
        return story;
    }
}
