package io.gidwatch.watcher.simulated;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The experiments that were made on Soft-RoCE, which the simulation must repeat. */
class SimulatedKernelTest {
    private static final String NIC = "rxe0";
    private static final String ADDRESS = "10.0.0.1";

    private long clock = 1_000;
    private final SimulatedKernel kernel = new SimulatedKernel("boot", () -> clock);
    private final SimulatedProcess job = kernel.start("train", null, Map.of());

    @BeforeEach
    void connect() {
        kernel.addDevice(NIC, Nic.SOFT_ROCE);
        kernel.addAddress(NIC, ADDRESS);
        assertThat(job.connect(NIC, 1)).isTrue();
    }

    @Test
    void aHeldGidComesBackOneHigherAndStaysThereUntilItIsReaddedWithNoHolder() {
        readd();
        assertThat(index()).isEqualTo(2);
        assertThat(job.connectionsAreIntact()).isFalse();
        assertThat(job.connect(NIC, 1)).isFalse();

        job.failQueuePairs();
        readd();
        assertThat(index()).isEqualTo(2);

        job.end();
        assertThat(index()).isEqualTo(2);
        readd();
        assertThat(index()).isEqualTo(1);
        assertThat(job.everLostAConnection()).isTrue();
    }

    @Test
    void aLostCarrierMovesNothing() {
        kernel.setCarrier(NIC, false);
        assertThat(index()).isEqualTo(1);
        assertThat(job.everLostAConnection()).isFalse();
    }

    @Test
    void aNewMacMovesAHeldGid() {
        kernel.changeMac(NIC);
        assertThat(index()).isEqualTo(2);
    }

    @Test
    void aChildInTheFreedSlotBlocksTheRepair() {
        readd();
        job.end();
        kernel.addChild(NIC, "mv0", true);
        kernel.addChildAddress(NIC, "mv0", "fe80::99");
        readd();
        assertThat(index()).isEqualTo(2);

        kernel.removeChild(NIC, "mv0");
        readd();
        assertThat(index()).isEqualTo(1);
    }

    @Test
    void netlinkComesBeforeTheTableChanges() {
        List<String> heard = new ArrayList<>();
        kernel.listen(signal -> heard.add(signal.getClass().getSimpleName() + " "
                + kernel.table(NIC).at(1).isPresent()));
        kernel.removeAddress(NIC, ADDRESS);
        assertThat(heard).containsExactly("Netlink true", "PortsChanged false");
    }

    @Test
    void aRebootEndsEveryProcessAndClosesTheGaps() {
        readd();
        kernel.reboot();
        clock += 5;

        assertThat(index()).isEqualTo(1);
        assertThat(kernel.holders().holdings()).isEmpty();
        assertThat(kernel.uptimeMillis()).isEqualTo(5);
        assertThat(kernel.bootId()).isNotEqualTo("boot");
    }

    private void readd() {
        kernel.removeAddress(NIC, ADDRESS);
        kernel.addAddress(NIC, ADDRESS);
    }

    private int index() {
        return kernel.table(NIC).jobGid().orElseThrow().index();
    }
}
