package io.gidwatch.watcher.node;

import static io.gidwatch.watcher.node.Bench.NIC;
import static org.assertj.core.api.Assertions.assertThat;

import io.gidwatch.schemas.EventKind;
import io.gidwatch.schemas.FaultKind;
import io.gidwatch.schemas.OnCarrierLoss;
import io.gidwatch.schemas.Port;
import io.gidwatch.schemas.Role;
import io.gidwatch.watcher.kernel.Inspection;
import io.gidwatch.watcher.profile.Expected;
import io.gidwatch.watcher.profile.ProfileSettings;
import io.gidwatch.watcher.profile.Setting;
import io.gidwatch.watcher.simulated.Nic;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class DriftTest {
    private static final Duration RESCAN = Duration.ofSeconds(30);
    private static final Duration LONG = Duration.ofMinutes(10);

    private final Bench bench = new Bench();

    @BeforeEach
    void aNodeThatFitsItsProfile() {
        bench.settings.profile.base = "a4";
        bench.settings.profile.portCount = 1;
        bench.kernel.set(NIC, Setting.LINK_LAYER, "ethernet");
        bench.kernel.set(NIC, Setting.MTU, "8896");
    }

    private void startDrifted() {
        bench.kernel.set(NIC, Setting.MTU, "1500");
        bench.start();
        bench.pass(RESCAN);
        assertThat(bench.openFaults()).containsExactly(FaultKind.CONFIG_DRIFT);
    }

    private String drift() {
        return bench.fault(FaultKind.CONFIG_DRIFT).getDetail();
    }

    @Test
    void aDifferenceOpensAfterARescanPeriodAndClearsAtTheNextInspection() {
        bench.kernel.set(NIC, Setting.MTU, "1500");
        bench.start();
        bench.pass(RESCAN.minusMillis(1));
        assertThat(bench.openFaults()).isEmpty();
        bench.pass(1);
        assertThat(drift()).isEqualTo("mlx5_0: mtu is 1500 instead of 8896");
        assertThat(bench.fault(FaultKind.CONFIG_DRIFT).getRole()).isEqualTo(Role.OTHER);

        bench.pass(LONG);
        assertThat(bench.events(EventKind.FAULT)).hasSize(1);
        bench.kernel.set(NIC, Setting.MTU, "8896");
        bench.pass(RESCAN);
        assertThat(bench.openFaults()).isEmpty();
    }

    @Test
    void anIdleNodeIsInspectedEveryFiveMinutesAndNoMoreOftenWoken() {
        bench.start();
        bench.pass(Duration.ofHours(1));
        assertThat(bench.kernel.inspections()).isEqualTo(13);
        assertThat(bench.wakings).isEqualTo(120);
        assertThat(bench.snapshot().getBlindSpots()).isEmpty();

        bench.kernel.set(NIC, Setting.MTU, "1500");
        bench.pass(RESCAN.multipliedBy(11));
        assertThat(bench.openFaults()).containsExactly(FaultKind.CONFIG_DRIFT);
    }

    @Test
    void nothingOpensWithinTheBootGrace() {
        bench.kernel.set(NIC, Setting.MTU, "1500");
        bench.kernel.reboot();
        bench.start();
        bench.pass(bench.settings.bootGrace.minusMillis(1));
        assertThat(bench.openFaults()).isEmpty();
        bench.pass(1);
        assertThat(bench.openFaults()).containsExactly(FaultKind.CONFIG_DRIFT);
    }

    @Test
    void anAddressThatStaysIsDriftButPassingOnesAndPodsAreNot() {
        bench.start();
        for (int i = 0; i < 20; i++) {
            bench.kernel.addAddress(NIC, "10.9.0.1");
            bench.pass(RESCAN.minusSeconds(1));
            bench.kernel.removeAddress(NIC, "10.9.0.1");
        }
        bench.kernel.addChild(NIC, "net1", true);
        bench.kernel.addChildAddress(NIC, "net1", "10.8.0.1");
        bench.pass(LONG);
        assertThat(bench.events(EventKind.FAULT)).isEmpty();

        bench.kernel.removeChild(NIC, "net1");
        bench.kernel.addAddress(NIC, "10.9.0.1");
        bench.pass(RESCAN.multipliedBy(2));
        assertThat(drift()).startsWith("mlx5_0: gids is [link_local, link_local, ipv4, ipv4, ipv4, ipv4] instead of");
    }

    @Test
    void aMovedGidIsNotAlsoDrift() {
        bench.start();
        bench.makeHole();
        bench.pass(LONG);
        assertThat(bench.openFaults()).containsExactly(FaultKind.GID_MOVED);
    }

    @Test
    void aPortThatIsDownOpensNoDrift() {
        bench.start();
        bench.kernel.setCarrier(NIC, false);
        bench.kernel.set(NIC, Setting.MTU, "1500");
        bench.pass(LONG);
        assertThat(bench.openFaults()).containsExactly(FaultKind.LINK_DOWN);
        assertThat(bench.snapshot().getBlindSpots()).isEmpty();
    }

    @Test
    void driftOutlastsAnOutageAndARestartAsOneOccurrence() {
        startDrifted();
        bench.kernel.setCarrier(NIC, false);
        bench.pass(LONG);
        bench.kernel.setCarrier(NIC, true);
        bench.start();
        bench.pass(LONG);
        assertThat(bench.events(EventKind.FAULT))
                .filteredOn(event -> event.getFault().getKind() == FaultKind.CONFIG_DRIFT)
                .hasSize(1);
    }

    @Test
    void driftClearsWhenItIsNoLongerStated() {
        startDrifted();
        bench.settings.profile = new ProfileSettings();
        bench.start();
        assertThat(bench.openFaults()).isEmpty();
    }

    @Test
    void driftClearsWhenItsDeviceIsForgotten() {
        bench.settings.profile = new ProfileSettings();
        bench.settings.profile.mtu = 9000;
        startDrifted();
        bench.kernel.removeDevice(NIC);
        assertThat(bench.watch.accept("root").accepted()).isTrue();
        assertThat(bench.openFaults()).isEmpty();
    }

    @Test
    void aMissingPortIsDriftOfTheNodeUnlessAPodMayHaveIt() {
        bench.settings.profile.portCount = 2;
        bench.kernel.addVirtualFunction("mlx5_9", NIC);
        bench.start();
        bench.pass(RESCAN);
        assertThat(drift()).isEqualTo("port_count is 1 instead of 2");
        assertThat(bench.fault(FaultKind.CONFIG_DRIFT).getPort()).isNull();

        bench.kernel.setExclusive(true);
        bench.pass(RESCAN);
        assertThat(bench.openFaults()).isEmpty();
        assertThat(bench.snapshot().getBlindSpots()).singleElement().asString().contains("port_count of the node");
    }

    @Test
    void whatIsNotCheckedIsOneBlindSpotAndNoFault() {
        bench.settings.profile = new ProfileSettings();
        bench.settings.profile.ecn = true;
        bench.settings.profile.trust = Expected.Trust.DSCP;
        bench.kernel.addDevice("mlx5_1", Nic.CONNECTX);
        bench.start();
        bench.pass(LONG);
        assertThat(bench.openFaults()).isEmpty();
        assertThat(bench.snapshot().getBlindSpots())
                .containsExactly("Not checked against the profile: ecn, trust of mlx5_0, mlx5_1, because the "
                        + "simulated driver does not expose it.");
    }

    @Test
    void anInspectionThatHangsOrFailsIsABlindSpotAndHoldsUpNothing() {
        CompletableFuture<Inspection> inspection = new CompletableFuture<>();
        bench.kernel.stallInspections(inspection);
        bench.start();
        bench.makeHole();
        assertThat(bench.openFaults()).containsExactly(FaultKind.GID_MOVED);
        assertThat(bench.port().getOnCarrierLoss()).isEqualTo(OnCarrierLoss.UNKNOWN);
        bench.pass(LONG);
        assertThat(bench.kernel.inspections()).isEqualTo(1);
        assertThat(bench.snapshot().getBlindSpots()).singleElement().asString().contains("hangs");

        inspection.completeExceptionally(new IllegalStateException("odd file"));
        bench.pass(RESCAN);
        assertThat(bench.snapshot().getBlindSpots()).singleElement().asString().contains("odd file");

        bench.kernel.stallInspections(null);
        bench.pass(LONG);
        assertThat(bench.snapshot().getBlindSpots()).isEmpty();
    }

    @Test
    void anAddressThatWillBeDroppedIsReportedAlsoWhileItIsAwayAndIsNoFault() {
        bench.kernel.addDevice("mlx5_1", Nic.CONNECTX);
        bench.kernel.setCarrier("mlx5_1", false);
        bench.kernel.setOnCarrierLoss(OnCarrierLoss.DROPS_ADDRESS);
        bench.start();
        bench.pass(LONG);
        assertThat(bench.snapshot().getPorts())
                .extracting(Port::getOnCarrierLoss)
                .containsExactly(OnCarrierLoss.DROPS_ADDRESS, null);
        assertThat(bench.events(EventKind.FAULT)).isEmpty();

        bench.kernel.removeAddress(NIC, Bench.ADDRESS);
        assertThat(bench.port().getOnCarrierLoss()).isEqualTo(OnCarrierLoss.DROPS_ADDRESS);

        bench.kernel.setOnCarrierLoss(OnCarrierLoss.KEEPS_ADDRESS);
        bench.pass(RESCAN.multipliedBy(10));
        assertThat(bench.port().getOnCarrierLoss()).isEqualTo(OnCarrierLoss.KEEPS_ADDRESS);
    }
}
