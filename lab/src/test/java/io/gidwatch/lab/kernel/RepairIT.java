package io.gidwatch.lab.kernel;

import static org.assertj.core.api.Assertions.assertThat;

import io.gidwatch.lab.kernel.Guest.Linux;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** {@code gidwatch repair} on a real kernel, on a port with a secondary address, source routes and a policy rule. */
class RepairIT {
    private static final String HOME = "1=10.1.0.1 2=10.1.0.2";
    private static final String REPAIR =
            "'%s/gidwatch' repair --config repair.yaml --data /run/data".formatted(Guest.ROOT);

    /** {@code hole} and {@code reorder} break the port and put its routes back, as a network manager would. */
    private static final String FUNCTIONS = """
            add_routes() {
              ip -batch - <<END
            route add 10.1.0.0/24 dev gpu0 src 10.1.0.1 table 101
            route add default via 10.1.0.254 dev gpu0 table 101
            route add 10.2.0.0/16 via 10.1.0.254 dev gpu0 src 10.1.0.2 metric 50 mtu 1400
            route add 10.3.0.0/16 nexthop via 10.1.0.253 weight 2 nexthop via 10.1.0.254
            route add 10.4.0.0/16 dev gpu0-switch src 10.1.0.1
            neighbour replace 10.1.0.254 dev gpu0 lladdr 02:00:00:00:00:fe nud permanent
            END
            }
            flush() { ip -4 address flush dev gpu0; gid-table rxe0 -10.1.0.1; gid-table rxe0 -10.1.0.2; }
            add() { ip address add $1 dev gpu0 ${2:-}; gid-table rxe0 +${1%/*}; }
            hole() {
              exec {held}< <(exec hold-gid rxe0 1); read -r -u $held
              flush; add 10.1.0.1/24; add 10.1.0.2/24 'label gpu0:b'; add_routes
              kill $!; wait $! || true
            }
            reorder() {
              flush; add 10.1.0.2/32; add 10.1.0.1/24
              ip address del 10.1.0.2/32 dev gpu0; add 10.1.0.2/24 'label gpu0:b'; add_routes
            }
            entries() { ip -oneline address; ip route show table all; ip rule; ip neighbour show nud permanent; }
            """;

    private static Guest guest;
    private static String entries;

    @BeforeAll
    static void boot(@TempDir Path shared) throws IOException {
        Files.writeString(shared.resolve("functions"), FUNCTIONS);
        Files.writeString(shared.resolve("repair.yaml"), "watcher: {ports: {rxe0: {gid_index: 1}}}\n");
        guest = Guest.boot(Linux.V6_1, shared);
        guest.run("echo 1 >/proc/sys/net/ipv6/conf/default/disable_ipv6");
        guest.addDevice("rxe0", "gpu0", "10.1.0.1/24");
        run("add 10.1.0.2/24 'label gpu0:b'; add_routes; ip rule add from 10.1.0.1 table 101");
        entries = run("entries");
        assertThat(entries).contains("secondary gpu0:b", "from 10.1.0.1 lookup 101", "src 10.1.0.1");
    }

    @AfterAll
    static void powerOff() {
        guest.close();
    }

    @Test
    void aHoleIsClosedOnlyOnceItsHolderHasGone() {
        run("hole");
        try (Guest.Command holder = guest.start("exec hold-gid rxe0 2").awaitOutput("holding")) {
            Guest.Result refusal = guest.attempt(REPAIR);
            assertThat(refusal.status()).as(refusal.output()).isOne();
            assertThat(refusal.output()).contains("hold-gid (pid " + holder.pid());
            assertPort("2=10.1.0.1 3=10.1.0.2");
        }

        assertThat(guest.run(REPAIR)).contains("10.1.0.1 is back at index 1");
        assertPort(HOME);
    }

    @Test
    void aHoleAndAReorderAreRepairedWhereverTheFirstTryIsCutOff() {
        List<String> lines = guest.run("%s %s hole reorder".formatted(Probe.JAVA, CutOffRepairs.class.getName()))
                .lines()
                .toList();

        for (String fault : List.of("hole", "reorder")) {
            assertThat(lines.stream().filter(line -> line.startsWith(fault + " cut off")))
                    .as(String.join("\n", lines))
                    .hasSizeGreaterThan(8);
            assertThat(lines).anyMatch(line -> line.startsWith(fault + " whole"));
        }
        assertThat(lines).allSatisfy(line -> assertThat(line).endsWith("REPAIRED, same entries, " + HOME));
        assertPort(HOME);
    }

    private static void assertPort(String table) {
        assertThat(guest.run("gid-table rxe0")).endsWith(table);
        assertThat(run("entries")).isEqualTo(entries);
    }

    private static String run(String script) {
        return guest.run("source functions; " + script);
    }
}
