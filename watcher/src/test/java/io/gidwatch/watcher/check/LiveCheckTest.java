package io.gidwatch.watcher.check;

import static org.assertj.core.api.Assertions.assertThat;

import io.gidwatch.roce.Gid;
import io.gidwatch.roce.check.Report;
import io.gidwatch.roce.check.Verdict;
import io.gidwatch.watcher.node.FileStore;
import io.gidwatch.watcher.node.NodeWatch;
import io.gidwatch.watcher.node.WatcherSettings;
import io.gidwatch.watcher.simulated.Nic;
import io.gidwatch.watcher.simulated.SimulatedKernel;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A simulated kernel with one port, and made-up files. */
class LiveCheckTest {
    private static final String NIC = "mlx5_0";
    private static final String ADDRESS = "10.0.0.1";

    private final AtomicLong clock = new AtomicLong();
    private final SimulatedKernel kernel = new SimulatedKernel("boot", clock::get);
    private final WatcherSettings settings = new WatcherSettings();
    private final Map<String, String> environment = new HashMap<>();
    private final List<Machine.Netdev> netdevs = new ArrayList<>();

    @TempDir
    Path root;

    @BeforeEach
    void boot() {
        kernel.addDevice(NIC, Nic.CONNECTX);
        kernel.addAddress(NIC, ADDRESS);
        clock.set(3_600_000);
    }

    @Test
    void aSoundPortHasItsIndexAndNoFinding() {
        assertThat(findings()).isEmpty();
        assertThat(port().index()).isEqualTo(3);
    }

    @Test
    void aReorderShowsOnlyAgainstTheWatchersBaseline() {
        watchOnce();
        kernel.removeAddress(NIC, ADDRESS);
        kernel.addAddress(NIC, "10.9.0.1");
        kernel.addAddress(NIC, ADDRESS);

        assertThat(findings()).containsExactly("FAULT GID_MOVED", "NOTE NCCL_PICKS_OTHER");
        assertThat(port().index()).isEqualTo(5);
    }

    @Test
    void withoutABaselineItSaysSo() {
        assertThat(report().remarks())
                .singleElement()
                .satisfies(remark -> assertThat(remark.finding().message()).contains("baseline was not checked"));
    }

    @Test
    void aDeviceThatHasABaselineIsMissed() {
        watchOnce();
        kernel.removeDevice(NIC);

        assertThat(findings()).containsExactly("FAULT DEVICE_LOST");
    }

    @Test
    void thePinComesFromNcclsFileUnlessTheEnvironmentHasOne() throws IOException {
        write("etc/nccl.conf", "NCCL_IB_GID_INDEX=4\n");
        assertThat(findings()).containsExactly("FAULT PIN_EMPTY");

        environment.put("NCCL_IB_GID_INDEX", "3");
        assertThat(findings()).isEmpty();
        assertThat(report().remarks().toString()).contains("PIN_NOT_NEEDED");
    }

    @Test
    void aPinDoesNotCountOnADeviceThatJobsLeaveOut() {
        environment.putAll(Map.of("NCCL_IB_GID_INDEX", "4", "NCCL_IB_HCA", "^mlx5_0"));

        assertThat(findings()).isEmpty();
    }

    @Test
    void anAddressThatTheTableLacksIsReported() {
        environment.put("NCCL_SOCKET_IFNAME", "eno1");
        netdevs.add(new Machine.Netdev(netdev(), true, List.of(Gid.parse(ADDRESS), Gid.parse("10.9.0.1"))));

        assertThat(findings()).containsExactly("WARNING ADDRESS_WITHOUT_GID");
    }

    @Test
    void controlTrafficIsNotedUntilItIsSentElsewhere() {
        netdevs.add(new Machine.Netdev(netdev(), true, List.of(Gid.parse(ADDRESS))));
        netdevs.add(new Machine.Netdev("eno1", true, List.of(Gid.parse("192.0.2.1"))));
        assertThat(findings()).containsExactly("NOTE CONTROL_TRAFFIC_ON_COMPUTE_NIC");

        environment.put("NCCL_SOCKET_IFNAME", "eno");
        assertThat(findings()).isEmpty();
    }

    @Test
    void aTableThatCannotBeReadIsNeitherPassedNorBlamed() {
        watchOnce();
        kernel.setReadable(NIC, false);

        assertThat(findings()).isEmpty();
        assertThat(report().isComplete()).isFalse();
    }

    @Test
    void theNearestGpuSharesASwitch() throws IOException {
        gpu("0000:00:01.0/0000:01:00.0/0000:02:01.0/0000:04:00.0");
        gpu("0000:00:02.0/0000:11:00.0/0000:12:01.0/0000:14:00.0");
        assertThat(check().gpus(port().port())).isEmpty();

        link("sys/class/infiniband/mlx5_0/device", pci("0000:00:02.0/0000:11:00.0/0000:12:00.0/0000:13:00.0"));
        assertThat(check().gpus(port().port())).containsExactly("0000:14:00.0");
    }

    private void watchOnce() {
        NodeWatch watch =
                new NodeWatch("c", "n1", settings, kernel, new FileStore(root), InstantSource.system(), event -> {});
        watch.start();
        watch.stop();
    }

    private LiveCheck check() {
        Machine machine = new Machine(root, environment, kernel.ports(), kernel::isInPod, netdevs);
        return new LiveCheck("n1", machine, settings, Baselines.read(root));
    }

    private Report report() {
        return check().report(List.of(), null);
    }

    private Verdict port() {
        return report().ports().get(0);
    }

    private String netdev() {
        return port().jobGid().netdev();
    }

    /** Without those about what was not checked: no network manager runs here. */
    private List<String> findings() {
        return port().findings().stream()
                .map(finding -> finding.severity() + " " + finding.code())
                .filter(finding -> !finding.endsWith("NOT_CHECKED"))
                .toList();
    }

    private Path pci(String chain) throws IOException {
        return Files.createDirectories(root.resolve("sys/devices/pci0000:00").resolve(chain));
    }

    private void gpu(String chain) throws IOException {
        Path device = pci(chain);
        Files.writeString(device.resolve("class"), "0x030200\n");
        Files.writeString(device.resolve("vendor"), "0x10de\n");
        link("sys/bus/pci/devices/" + device.getFileName(), device);
    }

    private void link(String name, Path target) throws IOException {
        Files.createDirectories(root.resolve(name).getParent());
        Files.createSymbolicLink(root.resolve(name), target);
    }

    private void write(String name, String text) throws IOException {
        Files.createDirectories(root.resolve(name).getParent());
        Files.writeString(root.resolve(name), text);
    }
}
