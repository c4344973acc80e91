package io.gidwatch.watcher.node;

import static io.gidwatch.watcher.node.Bench.ADDRESS;
import static io.gidwatch.watcher.node.Bench.NIC;
import static org.assertj.core.api.Assertions.assertThat;

import io.gidwatch.schemas.Exposure;
import io.gidwatch.schemas.HolderState;
import io.gidwatch.watcher.simulated.Nic;
import io.gidwatch.watcher.simulated.SimulatedProcess;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Holds what the watch says against the simulated kernel's own truth, over seeded random steps. */
class RandomHistoriesTest {
    private static final List<String> ADDRESSES = List.of(ADDRESS, "10.9.0.1", "fd00::8");

    @ParameterizedTest
    @EnumSource(names = {"CONNECTX", "SOFT_ROCE"})
    void everyBrokenHolderIsExposedOnItsSlotAndNeverClearedThere(Nic nic) {
        int broken = 0;
        for (int seed = 0; seed < 40; seed++) {
            broken += run(nic, seed);
        }
        assertThat(broken).isGreaterThan(40);
    }

    private static int run(Nic nic, int seed) {
        Random random = new Random(seed);
        Bench bench = new Bench(nic);
        bench.start();
        List<SimulatedProcess> intact = new ArrayList<>();
        List<SimulatedProcess> all = new ArrayList<>();
        Map<Integer, Integer> slotByPid = new HashMap<>();
        List<String> victims = new ArrayList<>();
        int broken = 0;
        for (int step = 0; step < 60; step++) {
            String address = ADDRESSES.get(random.nextInt(ADDRESSES.size()));
            switch (random.nextInt(9)) {
                case 0, 1 -> bench.kernel.addAddress(NIC, address);
                case 2 -> bench.kernel.removeAddress(NIC, address);
                case 3 -> bench.atOnce(bench::readd);
                case 4, 5 -> {
                    var entries = bench.kernel.table(NIC).entries();
                    int index = entries.get(random.nextInt(entries.size())).index();
                    SimulatedProcess process = bench.process("job " + step);
                    process.connect(NIC, index);
                    slotByPid.put(process.pid(), index);
                    intact.add(process);
                    all.add(process);
                }
                case 6 -> {
                    if (!all.isEmpty()) {
                        all.remove(random.nextInt(all.size())).end();
                    }
                }
                case 7 -> bench.start();
                default -> bench.pass(random.nextInt(8_000));
            }
            for (SimulatedProcess process : List.copyOf(intact)) {
                if (process.everLostAConnection()) {
                    intact.remove(process);
                    broken++;
                    Exposure exposure = bench.left(slotByPid.get(process.pid()));
                    assertThat(exposure.getHolders())
                            .as("seed %d, step %d", seed, step)
                            .anyMatch(holder -> holder.getPid() == process.pid() && holder.getQueuePairs() == 1);
                    victims.add(exposure.getId() + "/" + process.pid());
                }
            }
            for (Exposure exposure : bench.snapshot().getExposures()) {
                assertThat(exposure.getHolders())
                        .as("seed %d, step %d", seed, step)
                        .filteredOn(holder -> victims.contains(exposure.getId() + "/" + holder.getPid()))
                        .noneMatch(holder -> holder.getOutlivedRefill()
                                || (exposure.getSlotRefilled() && holder.getState() == HolderState.HOLDING));
            }
        }

        all.forEach(SimulatedProcess::end);
        ADDRESSES.forEach(address -> bench.kernel.removeAddress(NIC, address));
        bench.kernel.addAddress(NIC, ADDRESS);
        assertThat(bench.openFaults()).as("seed %d, repaired", seed).isEmpty();
        return broken;
    }
}
