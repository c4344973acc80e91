package io.gidwatch.lab.kernel;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** With something taken away on a real kernel, the watcher says what it misses and does the rest. */
class BlindSpotsIT {
    private static final String PORT = "gpu0/1 rxe0 RoCE up 0=\\S+ 1=192.0.2.10,v2,gpu0";

    private static Guest guest;
    private static Guest.Command job;

    @BeforeAll
    static void aJobHoldsAGid(@TempDir Path shared) throws IOException {
        guest = Guest.boot(Guest.Linux.V6_12, shared);
        guest.addDevice("rxe0", "gpu0", "192.0.2.10/24");
        job = guest.start("NCCL_IB_GID_INDEX=1 exec setpriv --reuid=1000 hold-gid rxe0 1")
                .awaitOutput("holding");
    }

    @AfterAll
    static void powerOff() {
        guest.close();
    }

    /** The user may read any file, only because the checkout and Maven's folder may be closed to others. */
    @Test
    void withoutRootOrTheKernelsTableQueryHoldersAndTablesAreStillKnown() {
        String user = "setpriv --reuid=2000 --inh-caps=+dac_override --ambient-caps=+dac_override";
        try (Probe probe = new Probe(guest, user + " env LD_PRELOAD=/run/guest/no-table-query.so")) {
            assertThat(probe.ask("blindSpots"))
                    .satisfiesExactly(
                            spot -> assertThat(spot).contains("sysfs", "lacks the table query"),
                            spot -> assertThat(spot).contains("CAP_SYS_PTRACE"));
            assertThat(probe.ask("holders")).containsExactly("gpu0/1 " + job.pid() + " hold-gid sound=1 failed=0 {}");
            awaitPort(probe, PORT);

            guest.run("ip address add 198.51.100.1/24 dev gpu0");
            awaitPort(probe, PORT + " 2=198.51.100.1,v2,gpu0");
            guest.run("ip address delete 198.51.100.1/24 dev gpu0");
        }
    }

    @Test
    void withoutLibibverbsOrTheHostsProcessesTablesAreStillRead() {
        guest.run("""
                echo 'mount --bind /dev/null /usr/lib/x86_64-linux-gnu/libibverbs.so.1 && exec "$@"' >/run/hide
                """);
        try (Probe probe = new Probe(guest, "unshare --pid --fork --mount-proc sh /run/hide")) {
            assertThat(probe.ask("blindSpots"))
                    .satisfiesExactly(
                            spot -> assertThat(spot).contains("libibverbs.so.1 cannot be loaded"),
                            spot -> assertThat(spot).contains("host's PID namespace"));
            assertThat(probe.ask("holders")).containsExactly("incomplete");
            awaitPort(probe, PORT);

            probe.signalsOf("ip address add 198.51.100.1/24 dev gpu0", "PortsChanged[]");
            awaitPort(probe, PORT + " 2=198.51.100.1,v2,gpu0");
            guest.run("ip address delete 198.51.100.1/24 dev gpu0");
        }
    }

    private static void awaitPort(Probe probe, String pattern) {
        probe.awaitAnswer(
                "ports", ports -> assertThat(ports).singleElement().asString().matches(pattern));
    }
}
