package io.gidwatch.watcher.check;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.gidwatch.roce.Choice;
import io.gidwatch.roce.Gid;
import io.gidwatch.roce.GidTable;
import io.gidwatch.roce.check.Code;
import io.gidwatch.roce.check.Expected;
import io.gidwatch.roce.check.Finding;
import io.gidwatch.schemas.PortName;
import io.gidwatch.watcher.holders.Settings;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** What a job would be set to if it started from this shell: the environment, over NCCL's and UCX's files. */
final class JobSettings {
    private static final String SOCKET_IFNAME = "NCCL_SOCKET_IFNAME";
    private static final int LARGEST_FILE = 1 << 20;
    /** What NCCL tries, in turn, when no variable names its interface. */
    private static final List<String> DEFAULT_LISTS = List.of("ib", "^docker,lo,virbr");

    private final Machine machine;
    private final Map<String, String> settings;
    private final Set<String> unreadable = new TreeSet<>();
    private @Nullable String socketList;

    JobSettings(Machine machine) {
        this.machine = machine;
        settings = Settings.of(machine.environment(), this::text);
        socketList = machine.environment().get(SOCKET_IFNAME);
        for (String file : Settings.ncclFiles(machine.environment())) {
            if (socketList == null) {
                socketList = Settings.parseNccl(text(file)).get(SOCKET_IFNAME);
            }
        }
    }

    private String text(String file) {
        Path path = machine.root().resolve(Path.of("/").relativize(Path.of(file).toAbsolutePath()));
        try (InputStream bytes = Files.newInputStream(path)) {
            return new String(bytes.readNBytes(LARGEST_FILE), UTF_8);
        } catch (IOException e) {
            if (Files.exists(path)) {
                unreadable.add(file);
            }
            return "";
        }
    }

    /** The indexes that jobs would take on a port. {@code pin} overrules those of the settings, but not their devices. */
    List<Choice> choices(PortName port, GidTable table, @Nullable Integer pin) {
        if (pin == null) {
            return Choice.of(settings, port.getDevice(), port.getNumber(), table);
        }
        return leavesOut(port) ? List.of() : Expected.pin(pin);
    }

    boolean leavesOut(PortName port) {
        return Choice.leavesOut(settings, port.getDevice(), port.getNumber());
    }

    /** The interface that NCCL would take for its TCP connections: the first that fits, IPv4 before IPv6. */
    Optional<String> controlNetdev() {
        List<String> names = machine.netdevs().stream()
                .filter(Machine.Netdev::up)
                .sorted(Comparator.comparing(
                        netdev -> netdev.addresses().stream().noneMatch(Gid::isIpv4)))
                .map(Machine.Netdev::name)
                .toList();
        return (socketList == null || socketList.isEmpty() ? DEFAULT_LISTS : List.of(socketList))
                .stream()
                        .flatMap(list -> names.stream().filter(name -> Choice.ncclLists(list, name)))
                        .findFirst();
    }

    List<Finding> unread() {
        return unreadable.stream()
                .map(file -> Finding.note(
                        Code.NOT_CHECKED, "A pin in " + file + " was not checked: the file cannot be read.", null))
                .toList();
    }
}
