package io.gidwatch.watcher.repair;

import static io.gidwatch.watcher.repair.Node.JOB;
import static io.gidwatch.watcher.repair.Node.NIC;
import static org.assertj.core.api.Assertions.assertThat;

import io.gidwatch.schemas.Fault;
import io.gidwatch.watcher.simulated.SimulatedProcess;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class AutoRepairTest {
    @TempDir
    Path data;

    @Test
    void itIsOffUnlessSwitchedOn() {
        Node node = new Node(data, RepairMode.OFF, JOB);
        node.hole().end();
        node.pass(300);

        assertThat(node.changes).isZero();
        assertThat(node.openFaults()).hasSize(1);
    }

    @Test
    void itWaitsForTheHolderHoweverLongAndThenRepairsAtOnce() {
        Node node = new Node(data, RepairMode.AUTO, JOB);
        SimulatedProcess job = node.hole();
        node.pass(600);
        assertThat(node.changes).isZero();
        assertThat(node.openFaults()).singleElement().returns(false, Fault::getRepairFailed);

        job.end();
        node.pass(3);
        assertThat(node.index(JOB)).isEqualTo(3);
        assertThat(node.openFaults()).isEmpty();
    }

    @Test
    void itWaitsForTheEndOfAHold() {
        Node node = new Node(data, RepairMode.AUTO, JOB);
        SimulatedProcess job = node.hole();
        node.kernel.setOnHold(true);
        job.end();
        node.pass(600);
        assertThat(node.changes).isZero();

        node.kernel.setOnHold(false);
        node.pass(5);
        assertThat(node.index(JOB)).isEqualTo(3);
    }

    @Test
    void aPortThatHasCarriedNoJobIsNotTouched() {
        Node node = new Node(data, RepairMode.AUTO, JOB);
        node.remove(JOB);
        node.add("10.1.0.1");
        node.add(JOB);
        node.pass(300);

        assertThat(node.openFaults()).hasSize(1);
        assertThat(node.changes).isZero();
    }

    @Test
    void itGivesUpAfterThreeTriesIfSomethingUnseenHoldsTheSlot() {
        Node node = new Node(data, RepairMode.AUTO, JOB);
        node.seesHolders = false;
        node.hole();
        node.pass(600);

        assertThat(node.changes).isEqualTo(2 * AutoRepair.TRIES);
        assertThat(node.addresses).hasSize(1);
        assertThat(node.openFaults()).singleElement().returns(true, Fault::getRepairFailed);
    }

    @Test
    void aPortThatKeepsBreakingIsRepairedOnlySoOften() {
        Node node = new Node(data, RepairMode.AUTO, JOB);
        for (int count = 0; count <= AutoRepair.MOST_IN_AN_HOUR; count++) {
            node.hole().end();
            node.pass(60);
        }
        assertThat(node.changes).isEqualTo(2 * AutoRepair.MOST_IN_AN_HOUR);

        node.pass(3600);
        assertThat(node.index(JOB)).isEqualTo(3);
    }

    @Test
    void aPortThatIsDownIsLeftToItsManager() {
        Node node = new Node(data, RepairMode.AUTO, JOB);
        node.hole().end();
        node.kernel.setCarrier(NIC, false);
        node.pass(300);

        assertThat(node.changes).isZero();
        assertThat(node.openFaults()).isNotEmpty().noneMatch(Fault::getRepairFailed);
    }
}
