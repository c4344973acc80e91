package io.gidwatch.watcher.profile;

import static java.util.stream.Collectors.joining;

import io.gidwatch.roce.GidTable;
import io.gidwatch.schemas.PortName;
import io.gidwatch.schemas.Role;
import io.gidwatch.watcher.profile.Comparison.AsExpected;
import io.gidwatch.watcher.profile.Comparison.Differs;
import io.gidwatch.watcher.profile.Comparison.NotChecked;
import io.gidwatch.watcher.profile.PortFacts.State;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * What a node should look like, and the comparison with what it does look like. It reads nothing itself: a
 * {@link NodeReader} or a dump gives the facts. {@code WatcherSettings.siteProfile()} makes one.
 *
 * <p>The node-wide settings hold for the compute ports. Those are the ports that the configuration gives that role or,
 * if it gives it to none, all that it gives no other. Learned roles play no part, since a new node has none.
 */
public final class Profile {
    /**
     * What {@code watcher.ports} says of a port.
     *
     * @param expected from the entry that names it most closely to the one that does least
     */
    public record PortRule(@Nullable Role role, List<Expected> expected) {}

    private final Map<Setting, String> ofComputePorts;
    private final @Nullable String portCount;
    private final Function<PortName, PortRule> rules;
    private final boolean namesComputePorts;

    public Profile(ProfileSettings settings, Function<PortName, PortRule> rules, boolean namesComputePorts) {
        this.ofComputePorts = settings.values();
        this.portCount = ofComputePorts.remove(Setting.PORT_COUNT);
        this.rules = rules;
        this.namesComputePorts = namesComputePorts;
    }

    /** The settings that are stated for a port, and so worth reading. */
    public Set<Setting> settingsOf(PortName port) {
        return expected(rules.apply(port)).keySet();
    }

    /**
     * The count of ports, and then each stated setting of each port in use. Empty if nothing is stated.
     *
     * @param ports the physical ports, without the virtual functions
     * @param complete false if the node may have more ports, as when pods can take devices out of sight
     */
    public List<Comparison> compare(List<PortFacts> ports, boolean complete) {
        List<Comparison> all = new ArrayList<>();
        if (portCount != null) {
            all.add(count(portCount, ports, complete));
        }
        for (PortFacts port : ports) {
            PortRule rule = rules.apply(port.name());
            if (isInUse(port, rule)) {
                expected(rule).forEach((setting, value) -> all.add(compare(port, setting, value)));
            }
        }
        return all;
    }

    private Map<Setting, String> expected(PortRule rule) {
        Map<Setting, String> values = new EnumMap<>(Setting.class);
        if (rule.role() != Role.UNUSED) {
            rule.expected().forEach(entry -> entry.values().forEach(values::putIfAbsent));
        }
        if (isCompute(rule)) {
            ofComputePorts.forEach(values::putIfAbsent);
        }
        return values;
    }

    private boolean isCompute(PortRule rule) {
        return rule.role() == Role.COMPUTE || (rule.role() == null && !namesComputePorts);
    }

    private static boolean isInUse(PortFacts port, PortRule rule) {
        return port.state() != State.IDLE || rule.role() != null;
    }

    private Comparison count(String expected, List<PortFacts> ports, boolean complete) {
        List<PortFacts> used = new ArrayList<>();
        List<PortFacts> idle = new ArrayList<>();
        for (PortFacts port : ports) {
            PortRule rule = rules.apply(port.name());
            if (isCompute(rule)) {
                (isInUse(port, rule) ? used : idle).add(port);
            }
        }
        int missing = Integer.parseInt(expected) - used.size();
        if (missing == 0) {
            return new AsExpected(null, Setting.PORT_COUNT, expected);
        }
        if (missing > idle.size() && !complete) {
            return new NotChecked(null, Setting.PORT_COUNT, "some of the node's ports may be out of sight");
        }
        String remedy;
        if (missing < 0) {
            remedy = "Under watcher.ports, give role: other to those of %s that carry no jobs.".formatted(names(used));
        } else if (idle.isEmpty()) {
            remedy = "Look for the missing NIC in lspci and dmesg.";
        } else {
            remedy = "Check the cable, link layer and address of the ports not in use: %s.".formatted(names(idle));
        }
        return new Differs(null, Setting.PORT_COUNT, expected, String.valueOf(used.size()), remedy);
    }

    private static String names(List<PortFacts> ports) {
        return ports.stream().map(port -> label(port.name())).collect(joining(", "));
    }

    /** The device, and the port's number where that says anything. */
    public static String label(PortName port) {
        return port.getDevice() + (port.getNumber() == 1 ? "" : ":" + port.getNumber());
    }

    private static Comparison compare(PortFacts port, Setting setting, String expected) {
        Reading reading = read(port, setting, expected);
        if (reading instanceof Reading.Unknown unknown) {
            return new NotChecked(port.name(), setting, unknown.why());
        }
        String found = ((Reading.Value) reading).text();
        return found.equals(expected)
                ? new AsExpected(port.name(), setting, expected)
                : new Differs(port.name(), setting, expected, found, Remedies.of(port, setting, expected));
    }

    private static Reading read(PortFacts port, Setting setting, String expected) {
        if (port.state() == State.IN_POD) {
            return new Reading.Unknown("a pod has taken the port's interface");
        }
        // The wrong link layer is a reason for being down. Anything else may be set only when the link comes up.
        if (port.state() != State.UP && setting != Setting.LINK_LAYER) {
            return new Reading.Unknown("the port is down");
        }
        if (setting == Setting.GIDS) {
            GidTable table = port.table();
            return table == null
                    ? new Reading.Unknown("the GID table cannot be read")
                    : new Reading.Value(Layout.of(table, expected));
        }
        return port.readings().getOrDefault(setting, new Reading.Unknown("only the GID table is known"));
    }
}
