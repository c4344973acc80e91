package io.gidwatch.server.demo;

import com.google.common.base.Stopwatch;
import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import io.gidwatch.feed.Words;
import io.gidwatch.hooks.scheduler.JobView;
import io.gidwatch.hooks.simulated.SimulatedScheduler;
import io.gidwatch.schemas.Attempt;
import io.gidwatch.schemas.AttemptKind;
import io.gidwatch.watcher.simulated.Nic;
import io.gidwatch.watcher.simulated.SimulatedKernel;
import io.gidwatch.watcher.simulated.SimulatedProcess;
import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Consumer;

/** Simulated nodes under a simulated scheduler. Each attempt that it starts becomes a process on each of its nodes. */
final class Fleet implements SimulatedScheduler.Listener {
    static final String DEVICE = "mlx5_0";

    /** The name of the jobs that use RDMA. */
    static final String TRAINING = "train";

    private static final int SIZE = 6;

    final SimulatedScheduler scheduler = new SimulatedScheduler(InstantSource.system(), Duration.ofSeconds(1));
    final List<Node> nodes = new ArrayList<>();

    private final ListMultimap<String, SimulatedProcess> processes = ArrayListMultimap.create();
    private final Consumer<String> narrate;

    record Node(String name, String address, SimulatedKernel kernel) {}

    Fleet(Consumer<String> narrate) {
        this.narrate = narrate;
        Stopwatch running = Stopwatch.createStarted();
        for (int number = 1; number <= SIZE; number++) {
            SimulatedKernel kernel = new SimulatedKernel(
                    "simulated-" + UUID.randomUUID(),
                    () -> running.elapsed().plusDays(1).toMillis());
            Node node = new Node("sim" + number, "10.200.0." + number, kernel);
            kernel.addDevice(DEVICE, Nic.CONNECTX);
            kernel.addAddress(DEVICE, node.address());
            nodes.add(node);
            scheduler.addNode(node.name());
        }
        scheduler.listen(this);
    }

    @Override
    public void started(JobView job) {
        boolean rdma = job.name().equals(TRAINING);
        Attempt attempt = Attempt.newBuilder()
                .setKind(AttemptKind.SLURM_JOB)
                .setId(job.id())
                .setRestarts(job.restarts())
                .build();
        for (Node node : nodes) {
            if (job.nodes().contains(node.name())) {
                SimulatedProcess process =
                        node.kernel().start(job.name(), attempt, rdma ? Map.of("NCCL_IB_GID_INDEX", "3") : Map.of());
                processes.put(job.id(), process);
                if (rdma) {
                    process.connect(DEVICE, 3);
                }
            }
        }
        narrate.accept("job %s (%s) starts%s on %s, %s"
                .formatted(
                        job.id(),
                        job.name(),
                        job.restarts() > 0 ? " again" : "",
                        Words.ofNodes(job.nodes()),
                        rdma ? "pinned to GID index 3" : "with no use of RDMA"));
    }

    @Override
    public void stopped(JobView job) {
        processes.removeAll(job.id()).forEach(SimulatedProcess::end);
    }
}
