package io.gidwatch.watcher.profile;

import static org.assertj.core.api.Assertions.assertThat;

import io.gidwatch.roce.GidTable;
import io.gidwatch.watcher.kernel.PortReading;
import io.gidwatch.watcher.netlink.Dcb;
import io.gidwatch.watcher.node.WatcherSettings;
import io.gidwatch.watcher.profile.Comparison.AsExpected;
import io.gidwatch.watcher.profile.Comparison.Differs;
import io.gidwatch.watcher.profile.Comparison.NotChecked;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The files are made up, after those of a ConnectX under MLNX_OFED. */
class NodeReaderTest {
    private static final String NET = "class/net/gpu0_eth/";
    private static final String TOS = "kernel/config/rdma_cm/mlx5_0/ports/1/default_roce_tos";

    @TempDir
    Path sys;

    private final WatcherSettings settings = new WatcherSettings();
    private NodeReader.DcbSource dcb = netdev -> Optional.empty();

    @BeforeEach
    void stateEverything() throws IOException {
        ProfileSettings profile = settings.profile;
        profile.linkLayer = Expected.LinkLayer.ETHERNET;
        profile.rateGbps = 400.0;
        profile.mtu = 9000;
        profile.ecn = true;
        profile.cnpDscp = 48;
        profile.cnpPriority = 6;
        profile.pfc = List.of(4, 3);
        profile.trust = Expected.Trust.DSCP;
        profile.tos = 106;
        write("class/infiniband/mlx5_0/ports/1/link_layer", "Ethernet");
        write("class/infiniband/mlx5_0/ports/1/rate", "400 Gb/sec (4X NDR)");
        write("class/net/bonding_masters", "");
        write(NET + "ifindex", "7");
        write(NET + "mtu", "9000");
    }

    @Test
    void aTunedPortIsAsExpected() throws IOException {
        tune("mlx5_core");
        assertThat(compare()).hasSize(9).allMatch(AsExpected.class::isInstance);
    }

    @Test
    void eachSettingCanDiffer() throws IOException {
        tune("mlx5_core");
        write("class/infiniband/mlx5_0/ports/1/link_layer", "InfiniBand");
        write("class/infiniband/mlx5_0/ports/1/rate", "2.5 Gb/sec (1X SDR)");
        write(NET + "mtu", "1500");
        write(NET + "ecn/roce_rp/enable/3", "0");
        write(NET + "ecn/roce_np/cnp_dscp", "0");
        write(NET + "ecn/roce_np/cnp_802p_prio", "7");
        write(TOS, "0");
        dcb = netdev -> Optional.of(new Dcb(List.of(), false));
        assertThat(compare())
                .map(one -> ((Differs) one).found())
                .containsExactly(
                        "infiniband",
                        "2.5",
                        "1500",
                        "partly on (roce_np [0, 1, 2, 3, 4, 5, 6, 7], roce_rp [0, 1, 2, 4, 5, 6, 7])",
                        "0",
                        "7",
                        "[]",
                        "pcp",
                        "0");
    }

    @Test
    void whatTheDriverDoesNotExposeIsNotChecked() throws IOException {
        Files.createDirectories(sys.resolve("kernel/config/rdma_cm"));
        assertThat(notChecked())
                .containsExactly(
                        Setting.ECN, Setting.CNP_DSCP, Setting.CNP_PRIORITY, Setting.PFC, Setting.TRUST, Setting.TOS);
        assertThat(sys.resolve("kernel/config/rdma_cm")).isEmptyDirectory();
    }

    @Test
    void anotherDriversTrustIsNotGuessed() throws IOException {
        tune("bnxt_en");
        assertThat(notChecked()).containsExactly(Setting.TRUST);
    }

    @Test
    void aFailedReadIsNotChecked() throws IOException {
        tune("mlx5_core");
        dcb = netdev -> {
            throw new IOException("no such device");
        };
        Files.delete(sys.resolve(NET + "ecn/roce_np/enable/7"));
        assertThat(notChecked()).containsExactly(Setting.ECN, Setting.PFC, Setting.TRUST);
    }

    private void tune(String driver) throws IOException {
        for (int priority = 0; priority < 8; priority++) {
            write(NET + "ecn/roce_np/enable/" + priority, "1");
            write(NET + "ecn/roce_rp/enable/" + priority, "1");
        }
        write(NET + "ecn/roce_np/cnp_dscp", "48");
        write(NET + "ecn/roce_np/cnp_802p_prio", "6");
        write(TOS, "106");
        Files.createSymbolicLink(
                Files.createDirectories(sys.resolve(NET + "device")).resolve("driver"), Path.of("../drivers", driver));
        dcb = netdev -> Optional.of(new Dcb(List.of(3, 4), true)).filter(any -> netdev.equals("gpu0_eth"));
    }

    private List<Setting> notChecked() {
        return compare().stream()
                .filter(NotChecked.class::isInstance)
                .map(Comparison::setting)
                .toList();
    }

    private List<Comparison> compare() {
        Profile profile = settings.siteProfile();
        List<PortReading> ports = List.of(
                new PortReading(ProfileTest.name(0), true, null, true, 7, GidTable.EMPTY, false),
                new PortReading(ProfileTest.name(1), true, "id0", true, 8, GidTable.EMPTY, false));
        return profile.compare(new NodeReader(sys, dcb).read(ports, profile::settingsOf), true);
    }

    private void write(String file, String text) throws IOException {
        Files.createDirectories(sys.resolve(file).getParent());
        Files.writeString(sys.resolve(file), text + "\n");
    }
}
