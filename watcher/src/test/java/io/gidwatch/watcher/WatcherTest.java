package io.gidwatch.watcher;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.google.common.io.MoreFiles;
import com.google.common.reflect.Reflection;
import io.gidwatch.http.Metrics;
import io.gidwatch.schemas.EventKind;
import io.gidwatch.schemas.Exposure;
import io.gidwatch.schemas.FaultKind;
import io.gidwatch.schemas.NetlinkEvent;
import io.gidwatch.schemas.NetlinkKind;
import io.gidwatch.schemas.NodeEvent;
import io.gidwatch.schemas.NoticeKind;
import io.gidwatch.schemas.Phase;
import io.gidwatch.schemas.kafka.Codec;
import io.gidwatch.schemas.kafka.Kafka;
import io.gidwatch.watcher.kernel.Kernel;
import io.gidwatch.watcher.node.WatcherSettings;
import io.gidwatch.watcher.simulated.Nic;
import io.gidwatch.watcher.simulated.SimulatedKernel;
import io.gidwatch.watcher.simulated.SimulatedProcess;
import io.gidwatch.watcher.spool.Backlog;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.stream.LongStream;
import org.apache.avro.message.SchemaStore;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The service on a simulated kernel, with no Kafka to take its events. */
class WatcherTest {
    private static final String NIC = "mlx5_0";
    private static final String ADDRESS = "10.200.0.8";

    private final long born = System.nanoTime();
    private final SimulatedKernel kernel =
            new SimulatedKernel("boot", () -> 3_600_000 + (System.nanoTime() - born) / 1_000_000);
    private final WatcherSettings settings = new WatcherSettings();
    private final List<NodeEvent> printed = new CopyOnWriteArrayList<>();
    private final List<Throwable> failures = new CopyOnWriteArrayList<>();
    private Kafka kafka = new Kafka("lab", Map.of());

    @TempDir
    Path data;

    @BeforeEach
    void plugIn() {
        kernel.addDevice(NIC, Nic.CONNECTX);
        kernel.addAddress(NIC, ADDRESS);
    }

    @AfterEach
    void nothingFailed() {
        assertThat(failures).isEmpty();
    }

    private Watcher start(SimulatedKernel on) throws IOException {
        return Watcher.start(kafka, "n1", settings, on, data, failures::add);
    }

    private Watcher preview(Consumer<NodeEvent> events) {
        return Watcher.preview("lab", "n1", settings, kernel, data, events, failures::add);
    }

    private void readd() {
        kernel.removeAddress(NIC, ADDRESS);
        kernel.addAddress(NIC, ADDRESS);
    }

    private void makeHole() {
        SimulatedProcess holder = kernel.start("train", null, Map.of());
        holder.connect(NIC, 3);
        readd();
        holder.end();
    }

    private long oldestSegment() throws IOException {
        return MoreFiles.listFiles(data.resolve("spool")).stream()
                .map(MoreFiles::getNameWithoutExtension)
                .filter(name -> name.matches("\\d+"))
                .mapToLong(Long::parseLong)
                .min()
                .orElse(0);
    }

    private static boolean has(List<NodeEvent> events, FaultKind kind) {
        return events.stream()
                .anyMatch(event -> event.getFault() != null && event.getFault().getKind() == kind);
    }

    private List<NodeEvent> spooled() throws IOException {
        Codec<NodeEvent> codec = new Codec<>(NodeEvent.getClassSchema(), new SchemaStore.Cache());
        List<NodeEvent> events = new ArrayList<>();
        try (Backlog backlog = new Backlog(data.resolve("spool"), 64 << 20, Thread::new, () -> {})) {
            await().pollInterval(Duration.ofMillis(5)).until(() -> {
                backlog.offered().forEach(entry -> {
                    events.add(codec.decode(entry.value()));
                    backlog.delivered(entry.sequence());
                });
                return backlog.isEmpty();
            });
        }
        return events;
    }

    @Test
    void aChangeInTheMiddleOfARescanKeepsItsCausesAndIsNotLate() {
        settings.rescanPeriod = Duration.ofMillis(100);
        AtomicBoolean armed = new AtomicBoolean();
        Kernel changesAsItIsRead = Reflection.newProxy(Kernel.class, (proxy, method, arguments) -> {
            if (method.getName().equals("ports") && armed.getAndSet(false)) {
                readd();
            }
            return method.invoke(kernel, arguments);
        });
        kernel.start("train", null, Map.of()).connect(NIC, 3);

        try (Watcher watcher =
                Watcher.preview("lab", "n1", settings, changesAsItIsRead, data, printed::add, failures::add)) {
            armed.set(true);
            await().until(() -> has(printed, FaultKind.GID_MOVED));
        }

        assertThat(printed.stream().map(NodeEvent::getFault).filter(Objects::nonNull))
                .allSatisfy(fault -> assertThat(fault.getCauses())
                        .extracting(NetlinkEvent::getKind)
                        .containsExactly(NetlinkKind.ADDRESS_REMOVED, NetlinkKind.ADDRESS_ADDED));
        assertThat(printed.stream().map(NodeEvent::getExposure).filter(Objects::nonNull))
                .isNotEmpty()
                .allMatch(Exposure::getHoldersKnown);
    }

    @Test
    void whileKafkaHangsItWatchesAndSpoolsEverythingButSnapshots() throws IOException {
        try (ServerSocket mute = new ServerSocket(0, 50, InetAddress.getLoopbackAddress())) {
            kafka = new Kafka("lab", Map.of("bootstrap.servers", "127.0.0.1:" + mute.getLocalPort()));
            try (Watcher watcher = start(kernel)) {
                makeHole();
            }
        }

        List<NodeEvent> events = spooled();
        assertThat(has(events, FaultKind.GID_MOVED)).isTrue();
        assertThat(events).noneMatch(event -> event.getKind() == EventKind.SNAPSHOT);
        assertThat(events.stream().map(NodeEvent::getSequence))
                .containsExactlyElementsOf(
                        LongStream.rangeClosed(1, events.size()).boxed().toList());
    }

    @Test
    void metricsTellEachPortsIndexFaultsAndFlapsAndHealthTellsThatKafkaIsAway() throws IOException {
        String port = "{cluster=\"lab\",device=\"mlx5_0\",node=\"n1\",port=\"1\"} ";
        try (Watcher watcher = start(kernel)) {
            makeHole();
            kernel.setCarrier(NIC, false);
            kernel.setCarrier(NIC, true);

            await().untilAsserted(() -> {
                Metrics metrics = new Metrics("lab");
                watcher.measure(metrics);
                assertThat(new String(metrics.text(), UTF_8))
                        .contains(
                                "gidwatch_port_gid_index" + port + "4.0",
                                "gidwatch_port_baseline_index" + port + "3.0",
                                "gidwatch_port_up" + port + "1.0",
                                "gidwatch_port_flaps_total" + port + "1.0",
                                "fault=\"GID_MOVED\"")
                        .containsPattern("spooled_events\\S+ [1-9]");
            });
            assertThat(watcher.problem()).get().asString().contains("cannot send to Kafka");
        }
    }

    @Test
    void aSpoolOverItsLimitSaysSo() throws IOException {
        settings.spoolMegabytes = 1;
        try (Watcher watcher = start(kernel)) {
            await().pollInterval(Duration.ofMillis(10))
                    .atMost(Duration.ofMinutes(1))
                    .until(() -> {
                        for (int i = 0; i < 200; i++) {
                            readd();
                        }
                        return oldestSegment() > 30_000;
                    });
        }

        List<NodeEvent> events = spooled();
        assertThat(events.get(0).getSequence()).isGreaterThan(1);
        assertThat(events)
                .anyMatch(
                        event -> event.getNotice() != null && event.getNotice().getKind() == NoticeKind.EVENTS_DROPPED);
    }

    @Test
    void aSecondWatcherOnTheFolderIsRefusedUntilTheFirstHasStopped() throws IOException {
        try (Watcher first = start(kernel)) {
            assertThatThrownBy(() -> start(new SimulatedKernel("boot", () -> 0)))
                    .hasMessageStartingWith("Another watcher is running on " + data);
        }
        new FolderLock(data).close();
    }

    @Test
    void unreadableBaselinesStopTheStartWithAdviceAndFreeTheFolder() throws IOException {
        Files.writeString(data.resolve("watcher-state.avro"), "garbage");

        assertThatThrownBy(() -> start(kernel)).isInstanceOf(IOException.class).hasMessageContaining("move the file");
        new FolderLock(data).close();
    }

    @Test
    void aTimerOpensAFaultWithNoFurtherSignalAndSnapshotsRepeatTheLatestNumber() {
        settings.lostAfter = Duration.ofMillis(50);
        try (Watcher watcher = preview(printed::add)) {
            kernel.removeAddress(NIC, ADDRESS);
            await().until(() -> has(printed, FaultKind.GID_LOST));
        }

        long latest = 0;
        for (NodeEvent event : printed) {
            latest += event.getKind() == EventKind.SNAPSHOT ? 0 : 1;
            assertThat(event.getSequence()).isEqualTo(latest);
        }
        assertThat(printed.get(printed.size() - 1).getSnapshot().getPhase()).isEqualTo(Phase.STOPPING);
        assertThat(data).isEmptyDirectory();
    }

    @Test
    void aPreviewJudgesByTheRealWatchersBaselinesAndLeavesThemAlone() throws IOException {
        start(kernel).close();
        byte[] state = Files.readAllBytes(data.resolve("watcher-state.avro"));
        kernel.removeAddress(NIC, ADDRESS);
        settings.lostAfter = Duration.ofMillis(1);

        try (FolderLock realWatcher = new FolderLock(data);
                Watcher watcher = preview(printed::add)) {
            await().until(() -> has(printed, FaultKind.GID_LOST));
        }

        assertThat(data.resolve("watcher-state.avro")).hasBinaryContent(state);
    }

    @Test
    void aFailureInTheCoreReachesTheOwnerAndDoesNotPassForAPlannedStop() {
        RuntimeException bug = new IllegalStateException("a bug, made by the test");
        AtomicBoolean broken = new AtomicBoolean();
        try (Watcher watcher = preview(event -> {
            if (broken.getAndSet(false)) {
                throw bug;
            }
            printed.add(event);
        })) {
            broken.set(true);
            readd();
            await().until(() -> failures.remove(bug));
        }

        assertThat(printed)
                .noneMatch(event ->
                        event.getSnapshot() != null && event.getSnapshot().getPhase() == Phase.STOPPING);
    }
}
