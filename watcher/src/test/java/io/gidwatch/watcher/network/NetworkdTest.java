package io.gidwatch.watcher.network;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import io.gidwatch.watcher.network.NetworkConfig.CarrierLoss;
import io.gidwatch.watcher.network.NetworkConfig.Manager;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Instant;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class NetworkdTest {
    private static final String FILE = "/etc/systemd/network/gpu0.network";
    private static final String STATE = "/run/systemd/netif/links/7";

    @TempDir
    Path root;

    private Node node(int version, String file, String settings) {
        return new Node(root, "gpu0")
                .write("/usr/lib64/systemd/libsystemd-shared-" + version + "-18.el9.so", "")
                .write(STATE, "# This is private data.|ADMIN_STATE=configured|NETWORK_FILE=" + file)
                .write(file, "[Match]|Name=gpu0|[Network]|" + settings);
    }

    private void reload() throws IOException {
        Files.setLastModifiedTime(
                Path.of(root + STATE), FileTime.from(Instant.now().plusSeconds(1)));
    }

    @ParameterizedTest
    @CsvSource(textBlock = """
            252, '',                                                     DROPS_ADDRESS
            252, IgnoreCarrierLoss=yes,                                  KEEPS_ADDRESS
            252, '  IgnoreCarrierLoss = True\r|',                        KEEPS_ADDRESS
            252, IgnoreCarrierLoss=\\|# why|  yes,                       KEEPS_ADDRESS
            252, ;IgnoreCarrierLoss=yes,                                 DROPS_ADDRESS
            252, ignorecarrierloss=yes,                                  DROPS_ADDRESS
            252, IgnoreCarrierLoss=yes # for RoCE,                       DROPS_ADDRESS
            252, [Link]|IgnoreCarrierLoss=yes,                           DROPS_ADDRESS
            252, IgnoreCarrierLoss=1,                                    KEEPS_ADDRESS
            252, IgnoreCarrierLoss=yes|IgnoreCarrierLoss=2,              DROPS_ADDRESS
            252, IgnoreCarrierLoss=yes|IgnoreCarrierLoss=1min 30 s,      DROPS_ADDRESS
            252, IgnoreCarrierLoss=infinity,                             KEEPS_ADDRESS
            249, IgnoreCarrierLoss=infinity,                             DROPS_ADDRESS
            252, IgnoreCarrierLoss=yes|IgnoreCarrierLoss=never,          KEEPS_ADDRESS
            252, IgnoreCarrierLoss=yes|IgnoreCarrierLoss=,               DROPS_ADDRESS
            252, ConfigureWithoutCarrier=yes,                            KEEPS_ADDRESS
            246, ConfigureWithoutCarrier=yes,                            KEEPS_ADDRESS
            245, ConfigureWithoutCarrier=yes,                            CANNOT_TELL
            252, ConfigureWithoutCarrier=yes|ConfigureWithoutCarrier=no, DROPS_ADDRESS
            252, IgnoreCarrierLoss=no|ConfigureWithoutCarrier=yes,       DROPS_ADDRESS
            250, IgnoreCarrierLoss=3s|ConfigureWithoutCarrier=yes,       DROPS_ADDRESS
            249, IgnoreCarrierLoss=3s|ConfigureWithoutCarrier=yes,       KEEPS_ADDRESS
            252, KeepConfiguration=yes,                                  DROPS_ADDRESS
            252, IgnoreCarrierLoss=no|[Link]|ActivationPolicy=always-up, KEEPS_ADDRESS
            242, IgnoreCarrierLoss=yes,                                  KEEPS_ADDRESS
            241, IgnoreCarrierLoss=yes,                                  DROPS_ADDRESS
            """)
    void theSettingsAndTheVersionDecide(int version, String settings, CarrierLoss expected) {
        NetworkConfig config = node(version, FILE, settings).read();

        assertThat(config.carrierLoss()).isEqualTo(expected);
        assertThat(config.remedy() != null).isEqualTo(expected == CarrierLoss.DROPS_ADDRESS);
        assertThat(config.manager()).isEqualTo(Manager.NETWORKD);
        assertThat(config.file()).isEqualTo(FILE);
    }

    @Test
    void dropInsGoByNameAndEtcHidesANamesake() {
        Node node = node(252, FILE, "")
                .write(FILE + ".d/10.conf", "[Network]|IgnoreCarrierLoss=no")
                .write(FILE + ".d/30.conf.bak", "[Network]|IgnoreCarrierLoss=no")
                .write("/usr/lib/systemd/network/gpu0.network.d/20.conf", "[Network]|IgnoreCarrierLoss=yes");
        assertThat(node.read().carrierLoss()).isEqualTo(CarrierLoss.KEEPS_ADDRESS);

        assertThat(node.write(FILE + ".d/20.conf", "").read().reason())
                .isEqualTo(FILE + ".d/10.conf sets IgnoreCarrierLoss=no");
    }

    @ParameterizedTest
    @CsvSource(delimiter = ';', textBlock = """
            Address=10.0.0.8/24|[Address]|Address=FD00::8/64; [10.0.0.8/24, fd00::8/64]; false; true
            Address=10.0.0.8/24|Address=|Address=10.0.1.8/31; [10.0.1.8/31];             false; true
            Address=0.0.0.0/24|Address=10.0.0.300/24;         [];                        false; true
            DHCP=ipv4|IPv6AcceptRA=no;                        [];                        true;  false
            DHCP=yes|LinkLocalAddressing=no;                  [];                        true;  false
            Bond=bond0;                                       [];                        false; false
            """)
    void itTellsWhereAddressesComeFrom(String settings, String statics, boolean dhcp, boolean advertisements) {
        var addressing = requireNonNull(node(252, FILE, settings).read().addressing());

        assertThat(addressing.statics()).hasToString(statics);
        assertThat(addressing.dhcp()).isEqualTo(dhcp);
        assertThat(addressing.routerAdvertisements()).isEqualTo(advertisements);
    }

    @ParameterizedTest
    @ValueSource(strings = {"gpu0", "it's $(false) `false` !x *", "\033[2J"})
    void theRemedyHasTheLastWordOnceItIsLoaded(String name) throws Exception {
        String file = "/etc/systemd/network/" + name + ".network";
        Node node = node(252, file, "").write(file + ".d/zzz.conf", "[Network]|IgnoreCarrierLoss=no");
        assertThat(node.read().remedy()).doesNotContain("\033");

        assertThat(node.paste()).isEqualTo("networkctl reload");

        assertThat(node.read().carrierLoss()).isEqualTo(CarrierLoss.CANNOT_TELL);
        assertThat(node.read().reason()).contains("has not loaded");
        reload();
        assertThat(node.read().carrierLoss()).isEqualTo(CarrierLoss.KEEPS_ADDRESS);
    }

    @Test
    void underNetplanTheRemedyIsOutsideWhatNetplanRewritesAndNetworkdCanReadIt() throws Exception {
        Node node = node(252, "/run/systemd/network/10-netplan-rail0.network", "");
        assertThat(node.read().manager()).isEqualTo(Manager.NETPLAN_NETWORKD);

        node.paste();

        Path dropIn = root.resolve("etc/systemd/network/10-netplan-rail0.network.d/zz-gidwatch.conf");
        assertThat(dropIn).hasContent("[Network]\nIgnoreCarrierLoss=yes");
        assertThat(Files.getPosixFilePermissions(dropIn)).isEqualTo(PosixFilePermissions.fromString("rw-r--r--"));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "echo 'lqpn 1 type GSI comm [ib_core]'; echo 'lqpn 17 type RC pid 4711 comm python'",
                "echo 'lqpn 18 type RC comm [nvme_rdma]'",
                "return 127"
            })
    void theRemedyChangesNothingUnlessRdmaIsKnownToBeIdle(String rdma) throws Exception {
        Node node = node(252, FILE, "");

        assertThat(node.paste(rdma)).endsWith("Drain the node first.\nfailed").doesNotContain("networkctl");
        assertThat(Path.of(root + FILE + ".d")).doesNotExist();
    }

    @Test
    void anOlderNetworkdIsRestarted() throws Exception {
        assertThat(node(249, FILE, "").paste("true")).isEqualTo("systemctl restart systemd-networkd");
    }

    @Test
    void anUnreadableDropInIsNotAnAbsentOne() {
        assertThat(node(252, FILE, "IgnoreCarrierLoss=yes")
                        .unreadable(FILE + ".d/a.conf")
                        .read())
                .isEqualTo(NetworkConfig.cannotTell(Manager.NETWORKD, FILE + ".d/a.conf cannot be read"));
    }

    @Test
    void aFileThatIsGoneOrHugeTellsNothing() throws IOException {
        Node node = node(252, FILE, "#".repeat(1 << 20));
        assertThat(node.read()).isEqualTo(NetworkConfig.cannotTell(Manager.NETWORKD, FILE + " is larger than 1 MiB"));

        Files.delete(Path.of(root + FILE));
        assertThat(node.read().addressing()).isNull();
        assertThat(node.read().carrierLoss()).isEqualTo(CarrierLoss.CANNOT_TELL);
    }

    @Test
    void havingNoManagerDiffersFromNotKnowing() throws IOException {
        Node node = new Node(root, "gpu0").write(STATE, "ADMIN_STATE=unmanaged");
        assertThat(node.read().manager()).isEqualTo(Manager.NONE);
        assertThat(node.read().carrierLoss()).isEqualTo(CarrierLoss.CANNOT_TELL);
        assertThat(NetworkConfig.read(root, "gpu1").manager()).isEqualTo(Manager.UNKNOWN);

        Files.delete(Path.of(root + STATE));
        assertThat(node.unreadable(STATE).read().manager()).isEqualTo(Manager.UNKNOWN);
    }
}
