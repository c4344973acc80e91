package io.gidwatch.processor.cluster;

import static java.util.stream.Collectors.toSet;

import com.google.common.collect.LinkedHashMultimap;
import com.google.common.collect.SetMultimap;
import io.gidwatch.processor.policy.Policy;
import io.gidwatch.schemas.Incident;
import io.gidwatch.schemas.IncidentFault;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Groups the drift incidents of nodes that differ from their profile in the same way into one fleet incident. Unlike a
 * {@link Storm} it has no window, since a setting spreads as slowly as nodes are rebooted or configured.
 */
final class SharedDrift {
    private final Policy policy;
    private final Map<String, Set<String>> driftOfNode = new HashMap<>();
    private final SetMultimap<Set<String>, String> nodesWithDrift = LinkedHashMultimap.create();
    private final Map<Set<String>, String> fleetIdOfDrift = new HashMap<>();

    SharedDrift(Policy policy) {
        this.policy = policy;
    }

    /** Notes an open incident as it is now, and returns the nodes that have thereby joined a new fleet incident. */
    List<String> note(Incident incident) {
        String node = incident.getNode();
        Set<String> drift =
                incident.getFaults().stream().map(IncidentFault::getDetail).collect(toSet());
        if (!drift.equals(driftOfNode.get(node))) {
            forget(node);
            driftOfNode.put(node, drift);
            nodesWithDrift.put(drift, node);
        }
        String id = incident.getFleetIncidentId();
        if (id != null) {
            fleetIdOfDrift.putIfAbsent(drift, id);
        } else if (!fleetIdOfDrift.containsKey(drift)
                && nodesWithDrift.get(drift).size() >= policy.fleetNodes) {
            fleetIdOfDrift.put(drift, "fleet-" + incident.getId());
            return List.copyOf(nodesWithDrift.get(drift));
        }
        return List.of();
    }

    void forget(String node) {
        Set<String> drift = driftOfNode.remove(node);
        if (drift != null && nodesWithDrift.remove(drift, node) && !nodesWithDrift.containsKey(drift)) {
            fleetIdOfDrift.remove(drift);
        }
    }

    @Nullable
    String fleetIdOf(Incident incident) {
        return fleetIdOfDrift.get(driftOfNode.get(incident.getNode()));
    }
}
