package io.gidwatch.watcher.profile;

import io.gidwatch.schemas.PortName;
import io.gidwatch.watcher.kernel.PortReading;
import io.gidwatch.watcher.netlink.Dcb;
import io.gidwatch.watcher.profile.PortFacts.State;
import io.gidwatch.watcher.profile.Reading.Unknown;
import io.gidwatch.watcher.profile.Reading.Value;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Reads the settings of a live node from sysfs, configfs and DCB netlink. It writes nothing and needs no privilege. It
 * can block, since drivers take the kernel's network lock and ask their firmware.
 */
public final class NodeReader {
    private static final String NO_ECN = "the driver has no ecn folder in sysfs, which comes with MLNX_OFED and DOCA";
    private static final String NO_TOS = "configfs shows it only while the device has a folder in "
            + "/sys/kernel/config/rdma_cm, which gidwatch never makes";

    interface DcbSource {
        Optional<Dcb> read(String netdev) throws IOException;
    }

    private interface Source {
        Reading read() throws IOException;
    }

    private final Path sys;
    private final DcbSource dcb;

    public NodeReader() {
        this(Path.of("/sys"), Dcb::read);
    }

    NodeReader(Path sys, DcbSource dcb) {
        this.sys = sys;
        this.dcb = dcb;
    }

    /**
     * The facts of each port but the virtual functions. One that is down is {@link State#IDLE} unless it has an address.
     *
     * @param wanted the settings to read, usually {@link Profile#settingsOf}
     */
    public List<PortFacts> read(List<PortReading> ports, Function<PortName, Set<Setting>> wanted) {
        Map<Integer, String> netdevs = netdevs();
        List<PortFacts> facts = new ArrayList<>();
        for (PortReading port : ports) {
            if (port.physicalPortId() != null) {
                continue;
            }
            String netdev = netdevs.get(port.ifindex());
            Map<Setting, Reading> readings = new EnumMap<>(Setting.class);
            for (Setting setting : wanted.apply(port.name())) {
                if (setting != Setting.GIDS && (port.up() || setting == Setting.LINK_LAYER)) {
                    readings.put(setting, read(port.name(), netdev, setting));
                }
            }
            facts.add(new PortFacts(port.name(), state(port), netdev, port.table(), readings));
        }
        return facts;
    }

    private static State state(PortReading port) {
        if (port.roce() && port.ifindex() == 0) {
            return State.IN_POD;
        }
        if (port.up()) {
            return State.UP;
        }
        return port.table() != null && port.table().jobGid().isPresent() ? State.DOWN : State.IDLE;
    }

    private Reading read(PortName name, @Nullable String netdev, Setting setting) {
        String numbered = name.getDevice() + "/ports/" + name.getNumber();
        Path port = sys.resolve("class/infiniband/" + numbered);
        String hidden = "sysfs does not show it";
        if (setting == Setting.LINK_LAYER) {
            return attempt(
                    hidden, () -> new Value(text(port.resolve("link_layer")).toLowerCase(Locale.ROOT)));
        } else if (setting == Setting.RATE_GBPS) {
            // As in "400 Gb/sec (4X NDR)".
            return attempt(hidden, () -> new Value(text(port.resolve("rate")).split(" ", 2)[0]));
        } else if (setting == Setting.TOS) {
            return file(NO_TOS, sys.resolve("kernel/config/rdma_cm/" + numbered + "/default_roce_tos"));
        } else if (netdev == null) {
            return new Unknown("the port has no network interface here");
        }
        Path net = sys.resolve("class/net").resolve(netdev);
        return switch (setting) {
            case MTU -> file(hidden, net.resolve("mtu"));
            case ECN -> attempt(NO_ECN, () -> ecn(net.resolve("ecn")));
            case CNP_DSCP -> file(NO_ECN, net.resolve("ecn/roce_np/cnp_dscp"));
            case CNP_PRIORITY -> file(NO_ECN, net.resolve("ecn/roce_np/cnp_802p_prio"));
            case PFC -> attempt(hidden, () -> pfc(netdev));
            case TRUST -> attempt(hidden, () -> trust(netdev, net));
            default -> throw new IllegalArgumentException(setting + " is not read from the node");
        };
    }

    private static Reading ecn(Path folder) throws IOException {
        List<Integer> notifying = enabled(folder.resolve("roce_np"));
        List<Integer> reacting = enabled(folder.resolve("roce_rp"));
        return new Value(
                switch (notifying.size() + reacting.size()) {
                    case 0 -> "false";
                    case 2 * Dcb.PRIORITIES -> "true";
                    default -> "partly on (roce_np %s, roce_rp %s)".formatted(notifying, reacting);
                });
    }

    private static List<Integer> enabled(Path point) throws IOException {
        List<Integer> priorities = new ArrayList<>();
        for (int priority = 0; priority < Dcb.PRIORITIES; priority++) {
            if (text(point.resolve("enable/" + priority)).equals("1")) {
                priorities.add(priority);
            }
        }
        return priorities;
    }

    private Reading pfc(String netdev) throws IOException {
        return dcb.read(netdev)
                .map(Dcb::pfc)
                .<Reading>map(priorities -> new Value(priorities.toString()))
                .orElse(new Unknown("the driver does not tell it through DCB"));
    }

    /** mlx5 trusts DSCP exactly while it maps some DSCP to a priority. Of other drivers, that says nothing. */
    private Reading trust(String netdev, Path net) throws IOException {
        Optional<Dcb> answer = dcb.read(netdev);
        if (answer.isEmpty()
                || !Files.readSymbolicLink(net.resolve("device/driver")).endsWith("mlx5_core")) {
            return new Unknown("the driver does not tell it through DCB");
        }
        return new Value(answer.get().mapsDscp() ? "dscp" : "pcp");
    }

    private static Reading file(String whyAbsent, Path file) {
        return attempt(whyAbsent, () -> new Value(text(file)));
    }

    private static Reading attempt(String whyAbsent, Source source) {
        try {
            return source.read();
        } catch (NoSuchFileException e) {
            return new Unknown(whyAbsent);
        } catch (IOException e) {
            return new Unknown("it cannot be read (" + e.getMessage() + ")");
        }
    }

    /** The interfaces' names by index. */
    private Map<Integer, String> netdevs() {
        Map<Integer, String> names = new HashMap<>();
        try (Stream<Path> all = Files.list(sys.resolve("class/net"))) {
            all.forEach(net -> {
                if (file("", net.resolve("ifindex")) instanceof Value index) {
                    names.put(Integer.valueOf(index.text()), net.getFileName().toString());
                }
            });
            return names;
        } catch (IOException | UncheckedIOException e) {
            return Map.of();
        }
    }

    private static String text(Path file) throws IOException {
        return Files.readString(file).strip();
    }
}
