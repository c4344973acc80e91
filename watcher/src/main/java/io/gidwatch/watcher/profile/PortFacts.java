package io.gidwatch.watcher.profile;

import io.gidwatch.roce.GidTable;
import io.gidwatch.schemas.PortName;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What is known of one physical port.
 *
 * @param netdev its own interface, for the remedies
 * @param table null when it cannot be read
 * @param readings what is left out is not checked
 */
public record PortFacts(
        PortName name,
        State state,
        @Nullable String netdev,
        @Nullable GidTable table,
        Map<Setting, Reading> readings) {
    public enum State {
        UP,
        /** Down or gone, and known to have been in use. */
        DOWN,
        /** Down, and never seen in use: uncabled, unless the configuration says otherwise. */
        IDLE,
        /** A pod has taken its interface. */
        IN_POD
    }

    /** For a dump. It does not show the link, so a port is taken to be up if it has a routable address. */
    public static PortFacts ofTable(PortName name, GidTable table) {
        boolean addressed =
                table.entries().stream().anyMatch(entry -> entry.gid().isRoutable());
        return new PortFacts(name, addressed ? State.UP : State.IDLE, null, table, Map.of());
    }
}
