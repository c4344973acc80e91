package io.gidwatch.hooks.kubernetes;

import com.fasterxml.jackson.databind.JsonNode;
import io.gidwatch.hooks.scheduler.NodeView;
import io.gidwatch.hooks.scheduler.Scheduler;
import io.gidwatch.schemas.DrainedBy;
import java.util.List;

/**
 * The little that is kept of a node.
 *
 * @param flagged whether gidwatch's condition on it is true
 */
record Node(Ref ref, String resourceVersion, NodeView view, boolean flagged) {
    static final String TAINT = "gidwatch.io/drained";
    static final String REASON_ANNOTATION = "gidwatch.io/drain-reason";
    static final String CONDITION = "GidwatchDrained";

    /** Pods of any namespace can run on any node. */
    private static final List<String> EVERY_PARTITION = List.of("*");

    /**
     * gidwatch's taint counts before a cordon, or it would never be lifted from a node that was cordoned later. Other
     * taints are no drain: they keep away only the pods that were never meant for the node.
     */
    static Node of(JsonNode node) {
        Ref ref = Ref.of(Resource.NODES, node);
        DrainedBy drainedBy = DrainedBy.OTHER;
        String reason = null;
        if (node.at("/spec/taints").valueStream().anyMatch(Node::isOurs)) {
            drainedBy = DrainedBy.GIDWATCH;
            reason = node.at("/metadata/annotations").path(REASON_ANNOTATION).asText(Scheduler.MARK + " drained");
        } else if (node.at("/spec/unschedulable").asBoolean()) {
            reason = "cordoned";
        } else if (Json.condition(node, "Ready").isEmpty()) {
            reason = "not ready";
        } else {
            drainedBy = DrainedBy.NOBODY;
        }
        String host = node.at("/metadata/labels").path("kubernetes.io/hostname").asText(ref.name());
        return new Node(
                ref,
                node.at("/metadata/resourceVersion").asText(),
                new NodeView(ref.name(), host, EVERY_PARTITION, drainedBy, reason),
                Json.condition(node, CONDITION).isPresent());
    }

    static boolean isOurs(JsonNode taint) {
        return taint.path("key").asText().equals(TAINT)
                && taint.path("effect").asText().equals("NoSchedule");
    }

    /** Whether a pod like this one could be scheduled onto a node that gidwatch has drained. */
    static boolean admitsDespiteDrain(JsonNode pod) {
        return pod.at("/spec/tolerations").valueStream().anyMatch(toleration -> {
            String key = toleration.path("key").asText();
            String effect = toleration.path("effect").asText();
            return (key.isEmpty() || key.equals(TAINT))
                    && (effect.isEmpty() || effect.equals("NoSchedule"))
                    && toleration.path("value").asText().isEmpty();
        });
    }

    /** The nodes that a workload's pod templates name. Such pods bypass the scheduler, which alone heeds the taint. */
    static List<String> pinnedBy(JsonNode workload) {
        return workload.path("spec").findParents("nodeName").stream()
                .filter(podSpec -> podSpec.path("containers").isArray())
                .map(podSpec -> podSpec.path("nodeName").asText())
                .toList();
    }

    boolean isTainted() {
        return view.drainedBy() == DrainedBy.GIDWATCH;
    }
}
