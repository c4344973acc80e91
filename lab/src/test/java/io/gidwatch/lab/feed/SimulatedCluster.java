package io.gidwatch.lab.feed;

import com.google.common.io.Closer;
import io.gidwatch.hooks.Hooks;
import io.gidwatch.hooks.simulated.SimulatedScheduler;
import io.gidwatch.processor.StreamProcessor;
import io.gidwatch.processor.policy.Policy;
import io.gidwatch.processor.policy.Scope;
import io.gidwatch.schemas.Attempt;
import io.gidwatch.schemas.AttemptKind;
import io.gidwatch.schemas.Mode;
import io.gidwatch.schemas.kafka.Kafka;
import io.gidwatch.schemas.kafka.PublishedSchemas;
import io.gidwatch.schemas.kafka.Topics;
import io.gidwatch.watcher.Watcher;
import io.gidwatch.watcher.node.WatcherSettings;
import io.gidwatch.watcher.simulated.Nic;
import io.gidwatch.watcher.simulated.SimulatedKernel;
import io.gidwatch.watcher.simulated.SimulatedProcess;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.InstantSource;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Every role but the feed, for real, over simulated kernels and a simulated scheduler. One node may be drained. */
final class SimulatedCluster implements AutoCloseable {
    private static final String NIC = "mlx5_0";
    private static final String ADDRESS = "10.200.0.17";

    private final SimulatedScheduler scheduler = new SimulatedScheduler(InstantSource.system(), Duration.ofSeconds(1));
    private final Map<String, SimulatedKernel> kernels = new HashMap<>();
    private final Map<String, SimulatedProcess> holders = new HashMap<>();
    private final Closer parts = Closer.create();

    SimulatedCluster(Kafka kafka, Path folder, List<String> nodes) throws IOException {
        Topics.ensure(kafka, List.of(StreamProcessor.NODE_REPORTS));
        PublishedSchemas schemas = new PublishedSchemas(kafka);
        schemas.publish(StreamProcessor.SCHEMAS);
        WatcherSettings settings = new WatcherSettings();
        settings.snapshotPeriod = Duration.ofSeconds(1);
        for (String node : nodes) {
            SimulatedKernel kernel = new SimulatedKernel("boot", () -> 86_400_000 + System.nanoTime() / 1_000_000);
            kernel.addDevice(NIC, Nic.CONNECTX);
            kernel.addAddress(NIC, ADDRESS);
            kernels.put(node, kernel);
            scheduler.addNode(node);
            parts.register(Watcher.start(kafka, node, settings, kernel, folder.resolve(node), failure -> {})::close);
        }
        Policy policy = new Policy();
        policy.releaseAfter = Duration.ofSeconds(2);
        policy.silentAfterPeriods = 120;
        StreamProcessor processor =
                new StreamProcessor(kafka, schemas, Mode.ACT, new Scope(), policy, folder.resolve("p"));
        parts.register(processor::close);
        processor.start(() -> {}, Throwable::printStackTrace);
        parts.register(Hooks.start(kafka, schemas, scheduler, Mode.ACT, Throwable::printStackTrace)::close);
    }

    /** Starts a job on the node, and drops the address under it. */
    void moveGidUnder(String node, String id, String name) {
        SimulatedKernel kernel = kernels.get(node);
        scheduler.submit(id, name, "research", List.of(node), null);
        SimulatedProcess holder =
                kernel.start("python", new Attempt(AttemptKind.SLURM_JOB, id, 0), Map.of("NCCL_IB_GID_INDEX", "3"));
        holder.connect(NIC, 3);
        holders.put(node, holder);
        kernel.setCarrier(NIC, false);
        kernel.removeAddress(NIC, ADDRESS);
        kernel.setCarrier(NIC, true);
        kernel.addAddress(NIC, ADDRESS);
    }

    void repair(String node) {
        holders.remove(node).end();
        kernels.get(node).removeAddress(NIC, ADDRESS);
        kernels.get(node).addAddress(NIC, ADDRESS);
    }

    @Override
    public void close() throws IOException {
        parts.close();
    }
}
