package io.gidwatch.hooks.site;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.hash.Hashing;
import io.gidwatch.schemas.Action;
import io.gidwatch.schemas.ActionKind;
import java.util.Objects;
import java.util.UUID;

/**
 * What a hook is sent. Sites' programs depend on every name here and on how a key is made, so within a version fields
 * may be added, and nothing else may change.
 *
 * @param key the same for every try at one deed; of hexadecimal digits, so it is safe in a header or a file name
 */
public record Request(String key, String json) {
    private static final int VERSION = 1;

    /** Asks for the list of {@code nodes} or {@code jobs}. No two have the same key, lest an old answer be reused. */
    static Request toList(String cluster, String what) {
        String key = digest(UUID.randomUUID().toString());
        return new Request(key, head(what, key, cluster).toString());
    }

    /** Asks for an action to be carried out. */
    static Request toDo(Action action) {
        String type = switch (action.getKind()) {
            case DRAIN -> "drain";
            case RELEASE -> "release";
            case REQUEUE -> "requeue";
            case REBOOT, UNKNOWN -> throw new IllegalArgumentException(action.getId() + " is not for a hook");
        };
        String key = key(type, action);
        ObjectNode json = describe(type, key, action);
        return new Request(
                key, json.put("expires_at", action.getExpiresAt().toString()).toString());
    }

    /** Tells of an action that has been carried out. Its type is another, so that no hook does the deed again. */
    static Request toTell(Action action) {
        String type = switch (action.getKind()) {
            case DRAIN -> "drained";
            case RELEASE -> "released";
            case REQUEUE -> "requeued";
            case REBOOT -> "rebooting";
            case UNKNOWN -> throw new IllegalArgumentException(action.getId() + " is of an unknown kind");
        };
        String key = key(type, action);
        return new Request(key, describe(type, key, action).toString());
    }

    private static ObjectNode head(String type, String key, String cluster) {
        return JsonNodeFactory.instance
                .objectNode()
                .put("version", VERSION)
                .put("type", type)
                .put("key", key)
                .put("cluster", cluster);
    }

    private static ObjectNode describe(String type, String key, Action action) {
        ObjectNode json = head(type, key, action.getCluster())
                .put("incident", action.getIncidentId())
                .put("node", action.getNode());
        if (action.getKind() == ActionKind.REQUEUE) {
            json.put("job", action.getJobId()).put("restarts", action.getRestarts());
        }
        return json.put("reason", action.getReason());
    }

    private static String key(String type, Action action) {
        String deed = Objects.requireNonNullElse(action.getFirstTry(), action.getId());
        return digest(action.getCluster() + " " + type + " " + deed);
    }

    private static String digest(String text) {
        return Hashing.sha256().hashString(text, UTF_8).toString().substring(0, 32);
    }
}
