package io.gidwatch.watcher.node;

import static io.gidwatch.watcher.node.Bench.ADDRESS;
import static io.gidwatch.watcher.node.Bench.NIC;
import static org.assertj.core.api.Assertions.assertThat;

import io.gidwatch.schemas.EventKind;
import io.gidwatch.schemas.FaultKind;
import io.gidwatch.schemas.Phase;
import io.gidwatch.watcher.simulated.Nic;
import io.gidwatch.watcher.simulated.SimulatedKernel;
import io.gidwatch.watcher.simulated.SimulatedProcess;
import java.time.Duration;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class ReloadTest {
    /** The ways in which a watcher learns that a reload is planned. */
    enum Way {
        HOLD,
        SERVICE,
        HOLD_WITH_A_RESTART
    }

    private final Bench bench = new Bench();
    private final SimulatedKernel kernel = bench.kernel;
    private final long grace = bench.settings.bootGrace.toMillis();

    @BeforeEach
    void startOnAComputePort() {
        bench.start();
        bench.job(3).end();
    }

    @ParameterizedTest
    @EnumSource
    void aPortThatComesBackSlowlyButRightIsNoFaultNoFlapAndNoExposure(Way way) {
        reload(way, () -> {
            kernel.addDevice(NIC, Nic.CONNECTX);
            kernel.setCarrier(NIC, false);
        });
        bench.pass(grace / 3);
        kernel.setCarrier(NIC, true);
        bench.pass(grace / 3);
        assertThat(bench.snapshot().getPhase()).isEqualTo(Phase.BOOTING);
        kernel.addAddress(NIC, ADDRESS);

        assertThat(bench.snapshot().getPhase()).isEqualTo(Phase.RUNNING);
        assertThat(bench.snapshot().getBlindSpots()).isEmpty();
        assertThat(bench.port().getFlaps()).isZero();
        assertThat(bench.events(EventKind.FAULT)).isEmpty();
        assertThat(bench.events(EventKind.EXPOSURE)).isEmpty();
    }

    @ParameterizedTest
    @EnumSource
    void aGidThatComesBackAtAnotherIndexIsAFaultAtOnce(Way way) {
        reload(way, () -> {
            kernel.addDevice(NIC, Nic.CONNECTX);
            kernel.addAddress(NIC, "10.9.0.1");
            kernel.addAddress(NIC, ADDRESS);
        });

        assertThat(bench.openFaults()).containsExactly(FaultKind.GID_MOVED);
    }

    @ParameterizedTest
    @EnumSource
    void aDeviceThatStaysAwayIsLostWhenTheGraceEnds(Way way) {
        reload(way, () -> {});

        bench.pass(grace - 1);
        assertThat(bench.openFaults()).isEmpty();
        bench.pass(1);
        assertThat(bench.openFaults()).containsExactly(FaultKind.DEVICE_LOST);
    }

    @ParameterizedTest
    @EnumSource
    void anAddressThatStaysAwayIsLostWhenTheGraceEnds(Way way) {
        reload(way, () -> kernel.addDevice(NIC, Nic.CONNECTX));

        bench.pass(grace - 1);
        assertThat(bench.openFaults()).isEmpty();
        bench.pass(1);
        assertThat(bench.openFaults()).containsExactly(FaultKind.GID_LOST);
    }

    @Test
    void aPortThatIsBackHasNoGraceLeft() {
        reload(Way.HOLD, () -> {
            kernel.addDevice(NIC, Nic.CONNECTX);
            kernel.addAddress(NIC, ADDRESS);
        });

        kernel.removeDevice(NIC);

        assertThat(bench.openFaults()).containsExactly(FaultKind.DEVICE_LOST);
    }

    @Test
    void aRestartWithoutAReloadGivesNoGrace() {
        kernel.startDriverService();
        bench.pass(1);
        bench.stop();
        kernel.removeDevice(NIC);

        bench.start();

        assertThat(bench.openFaults()).containsExactly(FaultKind.DEVICE_LOST);
    }

    @Test
    void aForgottenHoldIsABlindSpotInEveryHeartbeatAndClearsNoFault() {
        bench.makeHole();
        setOnHold(true);
        bench.readd();
        int before = bench.events(EventKind.SNAPSHOT).size();
        bench.wakings = 0;

        bench.pass(bench.settings.snapshotPeriod.multipliedBy(100));

        assertThat(bench.wakings).isEqualTo(100);
        assertThat(bench.events(EventKind.SNAPSHOT).stream().skip(before))
                .hasSize(100)
                .allSatisfy(event -> {
                    assertThat(event.getSnapshot().getBlindSpots()).containsExactly("The simulated kernel is on hold.");
                    assertThat(event.getSnapshot().getPhase()).isEqualTo(Phase.BOOTING);
                });
        assertThat(bench.openFaults()).containsExactly(FaultKind.GID_MOVED);
        assertThat(bench.watch.accept("root").text()).contains("Nothing was accepted", "on hold");

        setOnHold(false);
        assertThat(bench.openFaults()).isEmpty();
    }

    @Test
    void aJobWhoseGidMovedDuringAHoldIsExposedAfterIt() {
        SimulatedProcess job = bench.job(3);
        setOnHold(true);
        bench.readd();
        bench.pass(Duration.ofHours(1));

        setOnHold(false);

        assertThat(bench.openFaults()).containsExactly(FaultKind.GID_MOVED);
        assertThat(bench.holderOf(3).getPid()).isEqualTo(job.pid());
        assertThat(bench.left(3).getHoldersKnown()).isFalse();
    }

    private void setOnHold(boolean onHold) {
        kernel.setOnHold(onHold);
        bench.watch.tick();
    }

    /** The device goes before the watcher has had a tick in which to notice a hold. */
    private void reload(Way way, Runnable loading) {
        if (way == Way.SERVICE) {
            bench.stop();
        } else {
            kernel.setOnHold(true);
        }
        kernel.removeDevice(NIC);
        bench.pass(Duration.ofMinutes(10));
        if (way == Way.HOLD_WITH_A_RESTART) {
            bench.stop();
        }
        loading.run();
        bench.pass(Duration.ofMinutes(1));
        if (way == Way.SERVICE) {
            kernel.startDriverService();
        }
        setOnHold(false);
        if (way != Way.HOLD) {
            bench.start();
        }
    }
}
