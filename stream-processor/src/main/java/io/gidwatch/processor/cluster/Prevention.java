package io.gidwatch.processor.cluster;

import static java.util.stream.Collectors.toSet;

import io.gidwatch.schemas.OnCarrierLoss;
import io.gidwatch.schemas.Port;
import io.gidwatch.schemas.Role;
import io.gidwatch.schemas.state.NodeState;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.Set;

/** Which nodes would lose an address, and with it a GID, at the next loss of carrier. */
final class Prevention {
    private Prevention() {}

    /** The nodes whose worst port is so, by name. */
    static List<String> nodesWith(OnCarrierLoss outcome, Collection<NodeState> nodes) {
        return nodes.stream()
                .filter(node -> worst(node.getReport().getSnapshot().getPorts()) == outcome)
                .map(Nodes::name)
                .sorted()
                .toList();
    }

    /** Only compute ports matter. Until a job has shown which they are, any port in use may be one. */
    private static OnCarrierLoss worst(List<Port> ports) {
        Role role = ports.stream().anyMatch(port -> port.getRole() == Role.COMPUTE) ? Role.COMPUTE : Role.OTHER;
        Set<OnCarrierLoss> all = ports.stream()
                .filter(port -> port.getRole() == role)
                .map(port -> Objects.requireNonNullElse(port.getOnCarrierLoss(), OnCarrierLoss.UNKNOWN))
                .collect(toSet());
        if (all.contains(OnCarrierLoss.DROPS_ADDRESS)) {
            return OnCarrierLoss.DROPS_ADDRESS;
        }
        return all.equals(Set.of(OnCarrierLoss.KEEPS_ADDRESS)) ? OnCarrierLoss.KEEPS_ADDRESS : OnCarrierLoss.UNKNOWN;
    }
}
