package io.gidwatch.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.common.net.HostAndPort;
import io.gidwatch.node.ConfigFile;
import io.gidwatch.node.NodeConfig;
import io.gidwatch.schemas.EventKind;
import io.gidwatch.schemas.NodeEvent;
import io.gidwatch.schemas.NoticeKind;
import io.gidwatch.schemas.Phase;
import io.gidwatch.schemas.kafka.Codec;
import io.gidwatch.schemas.kafka.Kafka;
import io.gidwatch.schemas.kafka.Topic;
import io.gidwatch.schemas.kafka.Topics;
import io.gidwatch.server.broker.EmbeddedBroker;
import io.gidwatch.watcher.Watcher;
import io.gidwatch.watcher.simulated.Nic;
import io.gidwatch.watcher.simulated.SimulatedKernel;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Predicate;
import java.util.stream.LongStream;
import org.apache.avro.message.SchemaStore;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A watcher on a simulated kernel, joined to a real broker as a node is: over TLS, with a write-only credential. */
class WatcherDeliveryIT {
    private static final String NIC = "mlx5_0";

    private final long born = System.nanoTime();
    private final SimulatedKernel kernel =
            new SimulatedKernel("boot", () -> 3_600_000 + (System.nanoTime() - born) / 1_000_000);
    private final List<Throwable> failures = new CopyOnWriteArrayList<>();

    @TempDir
    Path folder;

    @Test
    void afterAnOutageAFreshSnapshotComesFirstAndThenTheWholeBacklogInOrder() throws IOException {
        kernel.addDevice(NIC, Nic.CONNECTX);
        kernel.addAddress(NIC, "10.200.0.8");
        HostAndPort listen = freePort();
        Path file = folder.resolve("watcher.yaml");
        try (EmbeddedBroker broker = broker(listen)) {
            Topics.ensure(broker.kafka(), List.of());
            Files.writeString(file, ConfigFile.write("lab", broker.forNodes().settings()));
        }
        NodeConfig config = ConfigFile.read(file, NodeConfig.class);
        // No heartbeat falls in the test, so a snapshot after the outage is one that was asked for.
        config.watcher.snapshotPeriod = Duration.ofHours(1);

        try (Watcher beforeARestart = watcher(config)) {
            churn(500);
        }
        List<NodeEvent> events;
        long backAt;
        Watcher watcher = watcher(config);
        try {
            churn(500);
            long churnedAt = kernel.uptimeMillis();
            await().until(() -> kernel.uptimeMillis() > churnedAt + 3_000);
            backAt = kernel.uptimeMillis();
            try (EmbeddedBroker broker = broker(listen)) {
                readUntil(broker.kafka(), event -> event.getSequence() >= 2_000);
                watcher.close();
                events = readUntil(broker.kafka(), WatcherDeliveryIT::isLastSnapshot);
            }
        } finally {
            watcher.close();
        }

        NodeEvent first = events.get(0);
        assertThat(first.getKind()).isEqualTo(EventKind.SNAPSHOT);
        assertThat(first.getUptimeMillis()).isGreaterThanOrEqualTo(backAt);
        assertThat(first.getSequence()).isGreaterThan(2_000);
        assertThat(events).filteredOn(WatcherDeliveryIT::isLastSnapshot).hasSize(1);
        long latest = events.stream().mapToLong(NodeEvent::getSequence).max().orElseThrow();
        assertThat(events.stream()
                        .filter(event -> event.getKind() != EventKind.SNAPSHOT)
                        .map(NodeEvent::getSequence)
                        .toList())
                .isEqualTo(LongStream.rangeClosed(1, latest).boxed().toList());
        assertThat(events)
                .filteredOn(event -> event.getKind() == EventKind.NETLINK)
                .hasSize(2_000);
        assertThat(failures).isEmpty();
    }

    @Test
    void anEventThatIsTooLargeIsOwnedUpToAndHoldsUpNoOther() throws IOException {
        kernel.addDevice(NIC, Nic.CONNECTX);
        kernel.addAddress(NIC, "10.200.0.8");
        String hugeName = "x".repeat(1 << 20);
        List<NodeEvent> events;
        try (EmbeddedBroker broker = broker(freePort())) {
            Topics.ensure(broker.kafka(), List.of());
            Path file = Files.writeString(
                    folder.resolve("watcher.yaml"),
                    ConfigFile.write("lab", broker.forNodes().settings()));
            try (Watcher watcher = watcher(ConfigFile.read(file, NodeConfig.class))) {
                churn(1);
                kernel.addChild(NIC, hugeName, false);
                kernel.removeChild(NIC, hugeName);
                churn(1);
                events = readUntil(
                        broker.kafka(),
                        event -> event.getNotice() != null && event.getNotice().getKind() == NoticeKind.EVENTS_DROPPED);
            }
        }

        assertThat(events)
                .filteredOn(event -> event.getKind() == EventKind.NETLINK)
                .hasSize(4);
        assertThat(failures).isEmpty();
    }

    private static boolean isLastSnapshot(NodeEvent event) {
        return event.getSnapshot() != null && event.getSnapshot().getPhase() == Phase.STOPPING;
    }

    private void churn(int times) {
        for (int i = 0; i < times; i++) {
            kernel.addAddress(NIC, "10.201.0.8");
            kernel.removeAddress(NIC, "10.201.0.8");
        }
    }

    private EmbeddedBroker broker(HostAndPort listen) throws IOException {
        return new EmbeddedBroker("lab", folder.resolve("broker"), listen);
    }

    private Watcher watcher(NodeConfig config) throws IOException {
        Kafka kafka = new Kafka(config.cluster, config.kafka);
        return Watcher.start(kafka, "n1", config.watcher, kernel, folder.resolve("node"), failures::add);
    }

    /** Reads from the start until some event is the wanted one, and then on to the topic's end. */
    private static List<NodeEvent> readUntil(Kafka kafka, Predicate<NodeEvent> wanted) {
        Codec<NodeEvent> codec = new Codec<>(NodeEvent.getClassSchema(), new SchemaStore.Cache());
        List<NodeEvent> events = new ArrayList<>();
        try (Consumer<String, byte[]> consumer = kafka.consumer(Map.of())) {
            List<TopicPartition> partitions = consumer.partitionsFor(kafka.name(Topic.NODE_EVENTS)).stream()
                    .map(partition -> new TopicPartition(partition.topic(), partition.partition()))
                    .toList();
            consumer.assign(partitions);
            await().pollInSameThread().atMost(Duration.ofMinutes(1)).until(() -> {
                consumer.poll(Duration.ofMillis(100)).forEach(record -> events.add(codec.decode(record.value())));
                return events.stream().anyMatch(wanted)
                        && consumer.endOffsets(partitions).entrySet().stream()
                                .allMatch(end -> consumer.position(end.getKey()) >= end.getValue());
            });
        }
        return events;
    }

    private static HostAndPort freePort() throws IOException {
        try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            return HostAndPort.fromParts("127.0.0.1", socket.getLocalPort());
        }
    }
}
