package io.gidwatch.lab.kernel;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.gidwatch.lab.kernel.Guest.Linux;
import io.gidwatch.roce.Gid;
import io.gidwatch.roce.GidEntry;
import io.gidwatch.watcher.simulated.Nic;
import io.gidwatch.watcher.simulated.SlotTable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Takes the same seeded random steps in the simulated slot table and in a real kernel, and compares after each. */
class SlotModelIT {
    private static final int STEPS = 150;
    private static final int MOST_HOLDERS = 4;
    private static final int IFINDEX = 2;
    private static final List<String> ADDRESSES =
            List.of("192.0.2.1", "192.0.2.2", "192.0.2.3", "192.0.2.4", "2001:db8::1", "2001:db8::2");

    /** Each prints one line. A holder is known by the step that started it. */
    private static final String VERBS = """
            add() { ip address add $1 dev gpu0 $2; gid-table rxe0 +$1; }
            remove() { ip address delete $1/$2 dev gpu0; gid-table rxe0 -$1; }
            hold() {
              exec {pipe}< <(exec hold-gid rxe0 $2 2>&1)
              holders[$1]=$!
              read -ru $pipe answer
              echo $answer
            }
            let_go() { kill ${holders[$1]}; wait ${holders[$1]} || true; gid-table rxe0; }
            """;

    private record Holder(int step, int index) {}

    private final SlotTable model = new SlotTable(Nic.SOFT_ROCE);
    private final List<Holder> holders = new ArrayList<>();
    private final List<String> steps = new ArrayList<>();
    private final List<String> expected = new ArrayList<>();
    private int pinnedSlotsSkipped;

    @ParameterizedTest
    @CsvSource({"V6_1, 61", "V6_12, 612"})
    void theModelGivesTheSameTablesAsTheKernel(Linux linux, long seed, @TempDir Path shared) throws IOException {
        model.addDefault(Gid.parse("fe80::ff:fe00:1"), "gpu0", IFINDEX);
        model.add(Gid.parse(ADDRESSES.get(0)), "gpu0", IFINDEX);
        Random random = new Random(seed);
        while (steps.size() < STEPS) {
            step(random);
        }
        assertThat(pinnedSlotsSkipped).as("additions that met a pinned slot").isGreaterThan(10);

        try (Guest guest = Guest.boot(linux, shared)) {
            guest.addDevice("rxe0", "gpu0", ADDRESSES.get(0) + "/32");
            guest.run(
                    "ip link set gpu0 address 02:00:00:00:00:01; gid-table rxe0 +fe80::ff:fe00:1; gid-table rxe0 +192.0.2.1");

            List<String> answers =
                    guest.run(VERBS + String.join("\n", steps)).lines().toList();

            assertThat(answers).hasSize(STEPS);
            for (int step = 0; step < STEPS; step++) {
                assertThat(answers.get(step))
                        .as("the last of these steps: %s", steps.subList(0, step + 1))
                        .isEqualTo(expected.get(step));
            }
        }
    }

    private void step(Random random) {
        int choice = random.nextInt(10);
        if (choice < 6) {
            addOrRemove(ADDRESSES.get(random.nextInt(ADDRESSES.size())));
        } else if (choice < 9 && holders.size() < MOST_HOLDERS) {
            hold(1 + random.nextInt(ADDRESSES.size()));
        } else if (!holders.isEmpty()) {
            Holder holder = holders.remove(random.nextInt(holders.size()));
            model.unpin(holder.index());
            expect("let_go " + holder.step(), table());
        }
    }

    private void addOrRemove(String address) {
        Gid gid = Gid.parse(address);
        GidEntry entry = new GidEntry(0, gid, 2, "gpu0", IFINDEX);
        if (model.table().find(entry).isPresent()) {
            model.remove(gid, IFINDEX);
            expect("remove " + address + (gid.isIpv4() ? " 32" : " 128"), table());
            return;
        }
        model.add(gid, "gpu0", IFINDEX);
        expect("add " + address + (gid.isIpv4() ? "" : " nodad"), table());
        int index = model.table().find(entry).orElseThrow().index();
        if (IntStream.range(0, index).anyMatch(lower -> model.table().at(lower).isEmpty())) {
            pinnedSlotsSkipped++;
        }
    }

    private void hold(int index) {
        boolean held = model.pin(index);
        if (held) {
            holders.add(new Holder(steps.size(), index));
        }
        expect(
                "hold " + steps.size() + " " + index,
                held ? "holding index " + index : "hold-gid: ibv_modify_qp: No data available");
    }

    private void expect(String step, String answer) {
        steps.add(step);
        expected.add(answer);
    }

    private String table() {
        return model.table().entries().stream()
                .map(entry -> entry.index() + "=" + entry.gid())
                .collect(joining(" "));
    }
}
