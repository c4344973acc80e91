package io.gidwatch.processor.cluster;

import io.gidwatch.processor.policy.Scope;
import io.gidwatch.schemas.Job;
import io.gidwatch.schemas.Mode;
import io.gidwatch.schemas.SchedulerNode;
import io.gidwatch.schemas.hosts.HostList;
import io.gidwatch.schemas.state.NodeState;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** Where gidwatch acts, and where it only observes. */
final class Modes {
    private final Mode mode;
    private final Scope scope;
    private final Set<String> listed;
    private final Nodes nodes;

    Modes(Mode mode, Scope scope, Nodes nodes) {
        this.mode = mode;
        this.scope = scope;
        this.listed = scope.nodes.stream()
                .flatMap(list -> HostList.expand(list).stream())
                .collect(Collectors.toSet());
        this.nodes = nodes;
    }

    Mode overall() {
        return mode;
    }

    Mode of(NodeState node) {
        SchedulerNode view = nodes.view(node);
        boolean inPartition = scope.partitions.isEmpty()
                || (view != null
                        && view.getPartitions().stream()
                                .anyMatch(name -> name.equals("*") || scope.partitions.contains(name)));
        return inPartition && isListed(nodes.schedulerName(node)) ? mode : Mode.OBSERVE;
    }

    /** A job is in scope only if all of it is. */
    Mode of(Job job) {
        boolean inPartition = scope.partitions.isEmpty() || scope.partitions.contains(job.getPartition());
        return !scope.drainOnly && inPartition && job.getNodes().stream().allMatch(this::isListed)
                ? mode
                : Mode.OBSERVE;
    }

    private boolean isListed(String schedulerName) {
        if (scope.nodes.isEmpty() || listed.contains(schedulerName)) {
            return true;
        }
        NodeState node = nodes.bySchedulerName(schedulerName);
        return node != null && listed.contains(Nodes.name(node));
    }

    List<String> limits() {
        List<String> limits = new ArrayList<>();
        if (!scope.nodes.isEmpty()) {
            limits.add("nodes " + String.join(",", scope.nodes));
        }
        if (!scope.partitions.isEmpty()) {
            limits.add("partitions " + String.join(",", scope.partitions));
        }
        if (scope.drainOnly) {
            limits.add("draining only");
        }
        return mode == Mode.ACT ? limits : List.of();
    }
}
