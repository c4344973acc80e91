package io.gidwatch.watcher.node;

import static io.gidwatch.schemas.FaultKind.DEVICE_LOST;
import static io.gidwatch.schemas.FaultKind.GID_LOST;
import static io.gidwatch.schemas.FaultKind.GID_MOVED;
import static io.gidwatch.schemas.FaultKind.LINK_DOWN;
import static io.gidwatch.schemas.FaultKind.LINK_FLAPPING;
import static io.gidwatch.watcher.node.Bench.ADDRESS;
import static io.gidwatch.watcher.node.Bench.NIC;
import static org.assertj.core.api.Assertions.assertThat;

import io.gidwatch.schemas.DeviceChangeKind;
import io.gidwatch.schemas.EventKind;
import io.gidwatch.schemas.Phase;
import io.gidwatch.watcher.simulated.Nic;
import io.gidwatch.watcher.simulated.SimulatedKernel;
import java.time.Duration;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LinkAndDeviceFaultsTest {
    private final Bench bench = new Bench();
    private final SimulatedKernel kernel = bench.kernel;

    @BeforeEach
    void start() {
        bench.start();
    }

    @Test
    void aPortIsDownAfterTenSecondsAndUntilItIsUp() {
        kernel.setCarrier(NIC, false);
        bench.pass(9_999);
        assertThat(bench.openFaults()).isEmpty();
        bench.pass(1);
        assertThat(bench.openFaults()).containsExactly(LINK_DOWN);
        kernel.setCarrier(NIC, true);
        assertThat(bench.openFaults()).isEmpty();
    }

    @Test
    void oneShortFlapIsNoFault() {
        kernel.setCarrier(NIC, false);
        bench.pass(2_000);
        kernel.setCarrier(NIC, true);
        bench.pass(60_000);
        assertThat(bench.events(EventKind.FAULT)).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"599999, 1", "600000, 0"})
    void threeFlapsCountOnlyWithinTenMinutes(long span, int faults) {
        bench.flap();
        bench.flap();
        bench.pass(span);
        bench.flap();
        assertThat(bench.openFaults()).filteredOn(LINK_FLAPPING::equals).hasSize(faults);
    }

    @Test
    void flappingClearsWhenFewerThanThreeFlapsAreInTheWindow() {
        for (int i = 0; i < 4; i++) {
            bench.pass(60_000);
            bench.flap();
        }
        bench.pass(Duration.ofMinutes(8).minusMillis(1));
        assertThat(bench.openFaults()).containsExactly(LINK_FLAPPING);
        assertThat(bench.fault(LINK_FLAPPING).getDetail())
                .isEqualTo("mlx5_0: the port went down 3 times within 10 min");
        bench.pass(1);
        assertThat(bench.openFaults()).isEmpty();
    }

    @Test
    void flapsThatAreOverBeforeThePortIsReadEachCountOnce() {
        bench.atOnce(() -> {
            bench.flap();
            kernel.setCarrier(NIC, false);
        });
        kernel.setCarrier(NIC, true);
        assertThat(bench.openFaults()).isEmpty();

        bench.atOnce(bench::flap);
        assertThat(bench.openFaults()).containsExactly(LINK_FLAPPING);
    }

    @Test
    void aDeviceThatGoesIsLostAndNothingElse() {
        kernel.removeDevice(NIC);
        assertThat(bench.openFaults()).containsExactly(DEVICE_LOST);
        bench.pass(60_000);
        assertThat(bench.openFaults()).containsExactly(DEVICE_LOST);
        assertThat(bench.port().getUp()).isFalse();
    }

    @Test
    void aFatalDeviceIsLostUntilANewNicTakesItsPlace() {
        kernel.failDevice(NIC);
        bench.pass(60_000);
        assertThat(bench.fault(DEVICE_LOST).getDetail()).isEqualTo("mlx5_0: the device reported a fatal error");
        assertThat(bench.openFaults()).containsExactly(DEVICE_LOST);

        kernel.removeDevice(NIC);
        kernel.addDevice(NIC, Nic.CONNECTX);
        kernel.addAddress(NIC, "10.200.0.9");
        bench.pass(60_000);
        assertThat(bench.openFaults()).isEmpty();
        assertThat(bench.events(EventKind.DEVICE_CHANGE))
                .extracting(event -> event.getDeviceChange().getKind())
                .containsExactly(DeviceChangeKind.FATAL, DeviceChangeKind.VANISHED, DeviceChangeKind.APPEARED);
    }

    @Test
    void aRenameIsToldAndAnOpenFaultFollowsIt() {
        bench.makeHole();
        long opened = bench.fault(GID_MOVED).getOpenedUptimeMillis();
        bench.pass(1_000);
        kernel.rename(NIC, "rocep1s0");

        assertThat(bench.events(EventKind.DEVICE_CHANGE))
                .extracting(event -> event.getDeviceChange().getFormerName())
                .containsExactly(NIC);
        assertThat(bench.fault(GID_MOVED).getDetail()).startsWith("rocep1s0: ");
        assertThat(bench.fault(GID_MOVED).getOpenedUptimeMillis()).isEqualTo(opened);
    }

    @Test
    void aBootingNodeHasNoFaultsUntilItsGraceIsOver() {
        kernel.reboot();
        kernel.removeAddress(NIC, ADDRESS);
        kernel.setCarrier(NIC, false);
        bench.start();
        bench.pass(119_999);
        assertThat(bench.snapshot().getPhase()).isEqualTo(Phase.BOOTING);
        assertThat(bench.openFaults()).isEmpty();

        bench.pass(1);
        assertThat(bench.snapshot().getPhase()).isEqualTo(Phase.RUNNING);
        assertThat(bench.openFaults()).containsExactlyInAnyOrder(LINK_DOWN, GID_LOST);
    }

    @Test
    void aDeviceThatDoesNotComeBackFromARebootIsLost() {
        kernel.reboot();
        kernel.removeDevice(NIC);
        bench.start();
        bench.pass(119_999);
        assertThat(bench.openFaults()).isEmpty();
        bench.pass(1);
        assertThat(bench.openFaults()).containsExactly(DEVICE_LOST);
    }

    @Test
    void bootingEndsAsSoonAsEveryPortInUseIsReady() {
        kernel.reboot();
        kernel.removeAddress(NIC, ADDRESS);
        bench.start();
        for (int i = 0; i < 3; i++) {
            bench.flap();
        }
        bench.pass(40_000);
        kernel.addAddress(NIC, ADDRESS);

        assertThat(bench.snapshot().getPhase()).isEqualTo(Phase.RUNNING);
        assertThat(bench.events(EventKind.FAULT)).isEmpty();
    }

    @Test
    void aNetworkThatGoesAtShutdownIsNoFault() {
        bench.watch.stop();
        kernel.removeDevice(NIC);
        bench.pass(60_000);

        assertThat(bench.snapshot().getPhase()).isEqualTo(Phase.STOPPING);
        assertThat(bench.events(EventKind.FAULT)).isEmpty();
    }
}
