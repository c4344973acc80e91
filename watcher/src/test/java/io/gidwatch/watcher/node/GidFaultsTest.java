package io.gidwatch.watcher.node;

import static io.gidwatch.schemas.FaultKind.GID_LOST;
import static io.gidwatch.schemas.FaultKind.GID_MOVED;
import static io.gidwatch.watcher.node.Bench.ADDRESS;
import static io.gidwatch.watcher.node.Bench.NIC;
import static org.assertj.core.api.Assertions.assertThat;

import io.gidwatch.schemas.BaselineSource;
import io.gidwatch.schemas.EventKind;
import io.gidwatch.schemas.Fault;
import io.gidwatch.schemas.NetlinkEvent;
import io.gidwatch.schemas.NetlinkKind;
import io.gidwatch.schemas.Role;
import io.gidwatch.schemas.Slot;
import io.gidwatch.watcher.simulated.SimulatedKernel;
import java.time.Duration;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class GidFaultsTest {
    private final Bench bench = new Bench();
    private final SimulatedKernel kernel = bench.kernel;

    @BeforeEach
    void start() {
        bench.start();
    }

    @Test
    void aHoleOpensGidMovedAtOnceWithItsTablesAndCauses() {
        bench.job(3);
        kernel.setCarrier(NIC, false);
        kernel.removeAddress(NIC, ADDRESS);
        bench.pass(2_000);
        kernel.setCarrier(NIC, true);
        kernel.addAddress(NIC, ADDRESS);

        assertThat(bench.openFaults()).containsExactly(GID_MOVED);
        Fault fault = bench.fault(GID_MOVED);
        assertThat(fault.getDetail()).isEqualTo("mlx5_0: the RoCE v2 GID of 10.200.0.8 moved from index 3 to 4");
        assertThat(fault.getRole()).isEqualTo(Role.COMPUTE);
        assertThat(fault.getExpectedIndex()).isEqualTo(3);
        assertThat(fault.getActualIndex()).isEqualTo(4);
        assertThat(fault.getBaselineSource()).isEqualTo(BaselineSource.LEARNED);
        assertThat(fault.getBefore()).extracting(Slot::getIndex).containsExactly(0, 1, 2, 3);
        assertThat(fault.getAfter()).extracting(Slot::getIndex).containsExactly(0, 1, 2, 4);
        assertThat(fault.getCauses())
                .extracting(NetlinkEvent::getKind)
                .containsExactly(
                        NetlinkKind.CARRIER_LOST,
                        NetlinkKind.ADDRESS_REMOVED,
                        NetlinkKind.CARRIER_GAINED,
                        NetlinkKind.ADDRESS_ADDED);
    }

    @Test
    void aMovedGidStaysAFaultUntilItIsBackAtItsBaseline() {
        bench.makeHole();
        kernel.removeAddress(NIC, ADDRESS);
        bench.pass(1_000);
        assertThat(bench.openFaults()).containsExactly(GID_MOVED);

        kernel.addAddress(NIC, ADDRESS);
        assertThat(bench.openFaults()).isEmpty();
        assertThat(bench.events(EventKind.FAULT))
                .extracting(event -> event.getFault().getClearedUptimeMillis())
                .containsExactly(null, kernel.uptimeMillis());
    }

    @Test
    void aClearedFaultIsListedForAnHour() {
        bench.makeHole();
        bench.readd();
        bench.pass(Duration.ofHours(1).minusMillis(1));
        assertThat(bench.snapshot().getFaults()).hasSize(1);
        bench.pass(1);
        assertThat(bench.snapshot().getFaults()).isEmpty();
    }

    @Test
    void aGidIsLostAfterFiveSeconds() {
        kernel.removeAddress(NIC, ADDRESS);
        bench.pass(4_999);
        assertThat(bench.openFaults()).isEmpty();
        bench.pass(1);
        assertThat(bench.openFaults()).containsExactly(GID_LOST);
        assertThat(bench.fault(GID_LOST).getDetail())
                .isEqualTo("mlx5_0: the RoCE v2 GID of 10.200.0.8 is gone from index 3");
    }

    @Test
    void aLostGidThatComesBackElsewhereHasMovedWithNoHealthySnapshotBetween() {
        bench.job(3);
        kernel.removeAddress(NIC, ADDRESS);
        bench.pass(5_000);
        bench.events.clear();
        kernel.addAddress(NIC, ADDRESS);

        assertThat(bench.events(EventKind.SNAPSHOT)).hasSize(1);
        assertThat(bench.openFaults()).containsExactly(GID_MOVED);
    }

    @Test
    void twoAddressesThatSwapSlotsAreAReorder() {
        kernel.removeAddress(NIC, ADDRESS);
        kernel.addAddress(NIC, "10.9.0.1");
        bench.pass(JobGid.STAND_IN_ADOPTED_AFTER.minusMillis(1));
        kernel.addAddress(NIC, ADDRESS);

        assertThat(bench.fault(GID_MOVED).getDetail()).endsWith("10.200.0.8 moved from index 3 to 5");
    }

    @Test
    void aNewAddressInTheSameSlotIsNoFaultAndInTimeBecomesTheJobGid() {
        kernel.removeAddress(NIC, ADDRESS);
        kernel.addAddress(NIC, "10.9.0.1");
        bench.pass(JobGid.STAND_IN_ADOPTED_AFTER);
        kernel.addAddress(NIC, ADDRESS);

        assertThat(bench.snapshot().getFaults()).isEmpty();
        assertThat(bench.port().getIndex()).isEqualTo(3);
    }

    @ParameterizedTest
    @ValueSource(strings = {"10.9.0.1", "fd00::8"})
    void aQuickReaddBesideAnotherAddressIsNoFault(String other) {
        kernel.addAddress(NIC, other);
        kernel.removeAddress(NIC, ADDRESS);
        bench.pass(4_999);
        kernel.addAddress(NIC, ADDRESS);
        kernel.removeAddress(NIC, other);
        bench.pass(60_000);

        assertThat(bench.snapshot().getFaults()).isEmpty();
    }

    @Test
    void aSecondAddressTakesOverWhenTheFirstStaysAway() {
        kernel.addAddress(NIC, "10.9.0.1");
        kernel.removeAddress(NIC, ADDRESS);
        bench.pass(5_000);

        assertThat(bench.openFaults()).containsExactly(GID_MOVED);
        assertThat(bench.fault(GID_MOVED).getDetail()).endsWith("10.9.0.1 is at index 5 instead of 3");
    }

    @Test
    void anIpv6AddressDoesNotStandInForAnIpv4One() {
        kernel.removeAddress(NIC, ADDRESS);
        kernel.addAddress(NIC, "fd00::8");
        bench.pass(5_000);

        assertThat(bench.openFaults()).containsExactly(GID_LOST);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aChildThatComesAndGoesIsNoFault(boolean inPod) {
        kernel.addChild(NIC, "mv0", inPod);
        kernel.addChildAddress(NIC, "mv0", "10.200.0.99");
        bench.pass(60_000);
        kernel.removeChild(NIC, "mv0");
        bench.pass(60_000);

        assertThat(bench.snapshot().getFaults()).isEmpty();
        assertThat(bench.events(EventKind.GID_CHANGE)).hasSize(2);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aChildInTheJobGidsSlotDoesNotHideItsLoss(boolean inPod) {
        kernel.removeAddress(NIC, ADDRESS);
        kernel.addChild(NIC, "mv0", inPod);
        kernel.addChildAddress(NIC, "mv0", "10.200.0.99");
        bench.pass(5_000);

        assertThat(bench.openFaults()).containsExactly(GID_LOST);
    }

    @Test
    void aNewMacAndARenameOnAnIdleNodeAreNoFault() {
        kernel.changeMac(NIC);
        kernel.rename(NIC, "rocep1s0");
        bench.pass(60_000);

        assertThat(bench.snapshot().getFaults()).isEmpty();
        assertThat(bench.port().getName().getDevice()).isEqualTo("rocep1s0");
        assertThat(bench.port().getBaselineIndex()).isEqualTo(3);
    }

    @Test
    void anUnreadableTableNeitherOpensNorClearsAFault() {
        kernel.setReadable(NIC, false);
        bench.pass(60_000);
        assertThat(bench.snapshot().getFaults()).isEmpty();
        assertThat(bench.snapshot().getBlindSpots()).containsExactly("The GID table of mlx5_0 cannot be read.");

        kernel.setReadable(NIC, true);
        bench.makeHole();
        kernel.setReadable(NIC, false);
        bench.readd();
        bench.pass(10_000);
        assertThat(bench.openFaults()).containsExactly(GID_MOVED);

        kernel.setReadable(NIC, true);
        bench.pass(1_000);
        assertThat(bench.openFaults()).isEmpty();
    }

    @Test
    void theRescanFindsAChangeThatWasNeverSignalled() {
        bench.unsignalled(bench::makeHole);
        bench.pass(29_999);
        assertThat(bench.openFaults()).isEmpty();
        bench.pass(1);
        assertThat(bench.openFaults()).containsExactly(GID_MOVED);
    }
}
