package io.gidwatch.hooks.kubernetes;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.gidwatch.hooks.scheduler.SchedulerException;
import java.time.Instant;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Drains and releases nodes. The taint is the drain; the condition and the events only tell of it. */
final class Taints {
    private static final int TRIES = 5;
    private static final String RELEASED = "gidwatch no longer keeps pods off this node.";

    private final Api api;
    private final Events events;

    Taints(Api api, Events events) {
        this.api = api;
        this.events = events;
    }

    void drain(String node, String reason) throws SchedulerException {
        events.warning(set(node, reason), "GidwatchDrained", reason);
    }

    void release(String node) throws SchedulerException {
        events.normal(set(node, null), "GidwatchReleased", RELEASED);
    }

    /** Any patch replaces the whole list of taints, so it is made only on the version of the node that was read. */
    private Ref set(String name, @Nullable String reason) throws SchedulerException {
        for (int i = 0; i < TRIES; i++) {
            JsonNode node = api.get(Resource.NODES, "", name)
                    .orElseThrow(() -> SchedulerException.refused("The node " + name + " has been deleted."));
            ObjectNode patch = Json.patchOf(node);
            patch.withObject("/metadata/annotations").put(Node.REASON_ANNOTATION, reason);
            ArrayNode taints = patch.withArray("/spec/taints");
            node.at("/spec/taints")
                    .valueStream()
                    .filter(taint -> !Node.isOurs(taint))
                    .forEach(taints::add);
            if (reason != null) {
                taints.addObject().put("key", Node.TAINT).put("effect", "NoSchedule");
            }
            Ref ref = Ref.of(Resource.NODES, node);
            Optional<JsonNode> patched = api.patch(Resource.NODES, ref, patch);
            if (patched.isPresent()) {
                return ref;
            }
        }
        throw SchedulerException.unreachable("Others changed the node " + name + " each time that gidwatch tried to.");
    }

    /** Makes the condition agree with the taint, whoever set or lifted that. A node that has changed since is left. */
    void flag(Node node) throws SchedulerException {
        if (node.flagged() == node.isTainted()) {
            return;
        }
        String now = Instant.now().toString();
        ObjectNode patch = Json.patchOf(node.ref().uid(), node.resourceVersion());
        patch.withArray("/status/conditions")
                .addObject()
                .put("type", Node.CONDITION)
                .put("status", node.isTainted() ? "True" : "False")
                .put("reason", node.isTainted() ? "RoceFault" : "Released")
                .put("message", node.isTainted() ? node.view().reason() : RELEASED)
                .put("lastHeartbeatTime", now)
                .put("lastTransitionTime", now);
        api.patchStatus(Resource.NODES, node.ref(), patch);
    }
}
