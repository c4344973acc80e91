package io.gidwatch.watcher.repair;

import static io.gidwatch.watcher.repair.Node.JOB;
import static io.gidwatch.watcher.repair.Node.NIC;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gidwatch.roce.Gid;
import io.gidwatch.schemas.Fault;
import io.gidwatch.schemas.NodeEvent;
import io.gidwatch.watcher.network.NetworkConfig.Address;
import io.gidwatch.watcher.network.NetworkConfig.Addressing;
import io.gidwatch.watcher.node.WatcherSettings;
import io.gidwatch.watcher.repair.Outcome.Result;
import io.gidwatch.watcher.simulated.Nic;
import io.gidwatch.watcher.simulated.SimulatedProcess;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.Set;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ManualRepairTest {
    private static final String OTHER = "10.1.0.1";

    @TempDir
    Path data;

    private Node node;

    @BeforeEach
    void boot() {
        node = new Node(data, RepairMode.OFF, JOB, OTHER);
    }

    @Test
    void aHealthyPortIsLeftAlone() throws IOException {
        assertThat(node.repair().result()).isEqualTo(Result.HEALTHY);
        assertThat(node.changes).isZero();
    }

    @Test
    void aHoleIsClosedAndTheWatchBlamesNobodyForTheSteps() throws IOException {
        node.hole().end();
        node.pass(10);
        node.events.clear();
        long start = node.kernel.uptimeMillis();

        assertThat(node.repair().result()).isEqualTo(Result.REPAIRED);
        node.pass(10);

        assertHome();
        assertThat(node.openFaults()).isEmpty();
        assertThat(node.events)
                .extracting(NodeEvent::getExposure)
                .noneMatch(exposure -> exposure != null && exposure.getUptimeMillis() >= start);
        assertThat(node.events.stream().map(NodeEvent::getFault).filter(Objects::nonNull))
                .singleElement()
                .matches(fault -> fault.getClearedUptimeMillis() != null);
        assertThat(node.events.toString()).contains("REPAIR", "root@n1");
    }

    @Test
    void withNoBaselineAHoleIsClosed() throws IOException {
        node = new Node(Files.createDirectory(data.resolve("alone")), RepairMode.OFF, JOB);
        node.hole().end();

        List<Outcome> outcomes =
                new ManualRepair(node, new WatcherSettings(), data.resolve("new")).run(port -> true, "me");

        assertThat(outcomes).extracting(Outcome::result).containsExactly(Result.REPAIRED);
        assertThat(node.index(JOB)).isEqualTo(3);
    }

    @Test
    void aDryRunListsTheStepsAndChangesNothing() throws IOException {
        reorder();

        assertThat(node.manual().dryRun(port -> true).get(0).steps())
                .hasSize(4)
                .last()
                .asString()
                .endsWith("index 5");
        assertThat(node.changes).isZero();
        assertThat(data.resolve("repair")).doesNotExist();
    }

    @Test
    void whateverHoldsThePortIsNamed() throws IOException {
        SimulatedProcess job = node.hole();
        assertRefused("pid " + job.pid());

        job.end();
        node.kernelClients = Set.of("nvme_rdma");
        assertRefused("nvme_rdma");

        node.kernelClients = Set.of();
        node.kernel.hideProcesses(true);
        assertRefused("Not every holder can be seen");
    }

    @Test
    void anotherInterfaceInTheSlotIsNamed() throws IOException {
        node.remove(JOB);
        node.kernel.addChild(NIC, "vlan7", false);
        node.kernel.addChildAddress(NIC, "vlan7", "10.7.0.1");
        node.add(JOB);

        assertRefused("the interface vlan7");
    }

    @Test
    void aLostAddressComesBackOnlyFromTheNetworkConfiguration() throws IOException {
        List<Address> statics = List.of(new Address(Gid.parse(JOB), 24));
        node.remove(JOB);
        node.pass(10);
        assertRefused("configuration is unknown");

        node.configured = new Addressing(List.of(), false, false, false);
        assertRefused("10.network does not have it");
        node.configured = new Addressing(List.of(), true, false, false);
        assertRefused("leased");
        node.configured = new Addressing(statics, false, false, true);
        assertRefused("routes that only its network manager knows");

        node.configured = new Addressing(statics, false, false, false);
        assertThat(node.repair().result()).isEqualTo(Result.REPAIRED);
        assertHome();
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3, 4})
    void theWatcherFinishesARepairThatWasKilledEvenIfItBeginsNone(int step) {
        reorder();
        node.killedAfter = step;
        assertThatThrownBy(node::repair).isInstanceOf(Node.Killed.class);

        node.pass(10);

        assertHome();
        assertThat(node.openFaults()).isEmpty();
        assertThat(node.folder.planFile()).doesNotExist();
    }

    @Test
    void aPlanThatIsOverAnHourOldIsLeftToAPerson() throws IOException {
        reorder();
        node.killedAfter = 1;
        assertThatThrownBy(node::repair).isInstanceOf(Node.Killed.class);
        node.uptime += AutoRepair.OLDEST_PLAN.toMillis() + 1;

        node.pass(10);
        assertThat(node.changes).isOne();
        assertThat(node.openFaults()).singleElement().returns(true, Fault::getRepairFailed);

        assertThat(node.repair().result()).isEqualTo(Result.REPAIRED);
    }

    @Test
    void aHolderOfAnotherPortOfTheSameBondIsNamed() throws IOException {
        reorder();
        node.kernel.addDevice("mlx5_1", Nic.CONNECTX);
        node.kernel.start("train", null, Map.of()).open("mlx5_1");
        node.readings = ports -> ports.stream()
                .map(port -> port.withTable(node.kernel.table(NIC)))
                .toList();
        assertRefused("mlx5_1 has the same addresses. It is held by train");

        node.readings = ports -> ports;
        assertThat(node.repair().result()).isEqualTo(Result.REPAIRED);
    }

    @Test
    void aPlanThatCannotBeReadIsKeptAndReported() throws IOException {
        reorder();
        node.killedAfter = 1;
        assertThatThrownBy(node::repair).isInstanceOf(Node.Killed.class);
        Path plan = node.folder.planFile();
        Files.writeString(plan, Files.readString(plan).replace("version=1", "version=2"));

        assertThatThrownBy(node::repair).hasMessageContaining("version 2");
        assertThat(plan).exists();
    }

    @Test
    void anyOrderOfAddressesIsPutBackAndNoneIsLost() throws IOException {
        for (int seed = 0; seed < 60; seed++) {
            Random random = new Random(seed);
            List<String> all = List.of(JOB, OTHER, "10.2.0.1", "10.3.0.1").subList(0, 2 + random.nextInt(3));
            node = new Node(
                    Files.createDirectory(data.resolve("seed" + seed)), RepairMode.OFF, all.toArray(String[]::new));
            SimulatedProcess job = node.hole();
            List<String> order = new ArrayList<>(all);
            Collections.shuffle(order, random);
            if (random.nextBoolean()) {
                job.letGo();
            }
            order.forEach(node::remove);
            order.forEach(node::add);
            job.end();
            node.killedAfter = random.nextInt(8);
            try {
                node.repair();
            } catch (Node.Killed killed) {
                node.repair();
            }

            assertThat(node.index(JOB)).as("seed " + seed).isEqualTo(3);
            assertThat(node.addresses.stream().map(address -> address.gid().toString()))
                    .as("seed " + seed)
                    .containsExactlyInAnyOrderElementsOf(all);
        }
    }

    private void reorder() {
        node.remove(JOB);
        node.remove(OTHER);
        node.add(OTHER);
        node.add(JOB);
        node.pass(1);
    }

    private void assertHome() {
        assertThat(List.of(node.index(JOB), node.index(OTHER))).containsExactly(3, 5);
    }

    private void assertRefused(String reason) throws IOException {
        Outcome outcome = node.repair();
        assertThat(outcome.result()).as(outcome.text()).isEqualTo(Result.REFUSED);
        assertThat(outcome.text()).contains(reason);
        assertThat(node.changes).isZero();
    }
}
