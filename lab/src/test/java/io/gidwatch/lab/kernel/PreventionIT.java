package io.gidwatch.lab.kernel;

import static org.assertj.core.api.Assertions.assertThat;

import io.gidwatch.lab.kernel.Guest.Linux;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What {@code gidwatch check} prints, pasted into a shell, under the real systemd-networkd, netplan and NetworkManager. */
class PreventionIT {
    private static final String CHECK = "'%s/gidwatch' check".formatted(Guest.ROOT);
    private static final Pattern REMEDY = Pattern.compile("(?s)Paste this into a root shell:\n\n(.*?)\n\n");

    /** Each is the name of a device and of its interface, which has the address 10.0.N.1 for its place N here. */
    private static final List<String> PORTS = List.of("networkd", "netplan", "nm");

    private static final String CONFIGURATION = """
            printf '%s\\n' '[Match]' Name=networkd '[Network]' Address=10.0.0.1/24 LinkLocalAddressing=no \\
              >/etc/systemd/network/10-gpu.network
            umask 077
            echo 'network: {version: 2, ethernets: {netplan: {addresses: [10.0.1.1/24], link-local: []}}}' >/etc/netplan/gpu.yaml
            printf '%s\\n' '[connection]' id=nm interface-name=nm type=ethernet '[ipv6]' method=disabled \\
              '[ipv4]' method=manual address1=10.0.2.1/24 >/etc/NetworkManager/system-connections/nm.nmconnection
            umask 022
            /usr/libexec/netplan/generate
            for port in networkd netplan nm; do
              ip link add $port type veth peer name $port-switch
              ip link set $port-switch up
              rdma link add $port type rxe netdev $port
            done
            """;

    @Test
    void theFaultHappensUntilThePrintedRemedyIsApplied(@TempDir Path shared) throws IOException {
        try (Guest guest = Guest.boot(Linux.V6_1, shared)) {
            NetworkManagers managers = NetworkManagers.prepare(guest);
            guest.run(CONFIGURATION);
            managers.startNetworkd("networkd", "netplan");
            managers.startNetworkManager("nm");
            assertThat(indexes(guest)).isEqualTo("1 1 1");

            List<String> remedies = REMEDY.matcher(guest.run(CHECK))
                    .results()
                    .map(found -> found.group(1))
                    .toList();
            assertThat(remedies).hasSameSizeAs(PORTS);

            List<Guest.Command> jobs = hold(guest);
            flap(guest, "for n in 0 1 2; do gid-table ${ports[n]} -10.0.$n.1; done");
            assertThat(indexes(guest)).isEqualTo("2 2 2");
            assertThat(guest.attempt(remedies.stream()
                                    .filter(text -> text.contains("networkctl"))
                                    .findFirst()
                                    .orElseThrow())
                            .output())
                    .contains("hold-gid", "Nothing was changed");
            jobs.forEach(Guest.Command::stop);

            flap(guest, "for n in 0 1 2; do gid-table ${ports[n]} -10.0.$n.1; done");
            remedies.forEach(guest::run);
            managers.startNetworkd("networkd", "netplan");
            assertThat(indexes(guest)).isEqualTo("1 1 1");

            jobs = hold(guest);
            // The outage itself. NetworkManager would drop the address after 6 s.
            flap(guest, "sleep 9");
            assertThat(guest.run(CHECK)).contains("No fault in 3 ports.").doesNotContain("carrier");
            assertThat(indexes(guest)).isEqualTo("1 1 1");
            assertThat(jobs).allMatch(Guest.Command::isRunning);
        }
    }

    private static List<Guest.Command> hold(Guest guest) {
        return PORTS.stream()
                .map(port -> guest.start("exec hold-gid " + port + " 1").awaitOutput("holding"))
                .toList();
    }

    private static void flap(Guest guest, String meanwhile) {
        guest.run("""
                ports=(%s)
                printf 'link set %%s-switch down\\n' "${ports[@]}" | ip -batch -
                %s
                printf 'link set %%s-switch up\\n' "${ports[@]}" | ip -batch -
                for n in 0 1 2; do gid-table ${ports[n]} +10.0.$n.1; done
                """.formatted(String.join(" ", PORTS), meanwhile));
    }

    /** Waits for each port's address. */
    private static String indexes(Guest guest) {
        return guest.run("""
                ports=(%s)
                for n in 0 1 2; do gid-table ${ports[n]} +10.0.$n.1 | grep -oP '\\d+(?==10\\.0\\.)'; done | xargs
                """.formatted(String.join(" ", PORTS)));
    }
}
