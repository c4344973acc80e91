package io.gidwatch.hooks.kubernetes;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.base.Enums;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What gidwatch stores on a workload, in one annotation for each gang. It is all the state that a restart has.
 *
 * @param count how often gidwatch has had the gang's pods ended
 * @param oldUntil when the newest pod was created that the last restart was to end
 * @param progress null unless a restart is under way
 * @param readable false if a later release or a person wrote it, in which case it is never overwritten
 */
record Restart(int count, Instant oldUntil, @Nullable Progress progress, boolean readable) {
    static final Restart NONE = new Restart(0, Instant.EPOCH, null, true);

    private static final String ANNOTATION = "gidwatch.io/restart";
    private static final int VERSION = 1;

    /** Which {@link Lever} a restart uses. */
    enum Way {
        SUSPEND,
        KUEUE,
        EVICT_LEADER,
        VOLCANO_COMMAND
    }

    /**
     * A restart that is under way.
     *
     * @param target what the lever {@linkplain Lever#aim aimed} at
     * @param pulled whether the request that ends the pods is known to have been made. Until then the restart does
     *     not count
     * @param since when it began or, once pulled, when that was
     * @param newestPodAt when the newest pod was created that it is to end
     */
    record Progress(Way way, String target, boolean pulled, Instant since, Instant newestPodAt) {}

    static String annotation(String group) {
        return group.isEmpty() ? ANNOTATION : ANNOTATION + "." + group;
    }

    static Map<String, Restart> readAll(Ref owner, JsonNode annotations) {
        Map<String, Restart> restarts = new HashMap<>();
        for (Map.Entry<String, JsonNode> entry : annotations.properties()) {
            String key = entry.getKey();
            if (key.equals(ANNOTATION) || key.startsWith(ANNOTATION + ".")) {
                String group = key.equals(ANNOTATION) ? "" : key.substring(ANNOTATION.length() + 1);
                restarts.put(group, read(owner, entry.getValue().asText()));
            }
        }
        return Map.copyOf(restarts);
    }

    private static Restart read(Ref owner, String text) {
        JsonNode json;
        try {
            json = Json.MAPPER.readTree(text);
        } catch (JsonProcessingException e) {
            json = Json.object();
        }
        if (json.has("uid") && !json.path("uid").asText().equals(owner.uid())) {
            return NONE; // It came with a manifest that was copied from another workload.
        }
        int count = Math.max(0, json.path("count").asInt());
        Optional<Instant> oldUntil = Json.time(json.path("oldUntil"));
        Progress progress = progress(json.path("progress"));
        return json.path("version").asInt() == VERSION
                        && oldUntil.isPresent()
                        && json.has("progress") == (progress != null)
                ? new Restart(count, oldUntil.get(), progress, true)
                : new Restart(count, Instant.EPOCH, null, false);
    }

    private static @Nullable Progress progress(JsonNode json) {
        Way way = Enums.getIfPresent(Way.class, json.path("way").asText()).orNull();
        Instant since = Json.time(json.path("since")).orElse(null);
        Instant newestPodAt = Json.time(json.path("newestPodAt")).orElse(null);
        return way == null || since == null || newestPodAt == null
                ? null
                : new Progress(
                        way, json.path("target").asText(), json.path("pulled").asBoolean(), since, newestPodAt);
    }

    Restart with(@Nullable Progress next) {
        return new Restart(count, oldUntil, next, readable);
    }

    /** The record once this restart's lever has been pulled, which ends an attempt. */
    Restart afterPull(Progress begun, Instant now) {
        Progress pulled = new Progress(begun.way(), begun.target(), true, now, begun.newestPodAt());
        return new Restart(count + 1, begun.newestPodAt(), pulled, readable);
    }

    String write(Ref owner) {
        ObjectNode json = Json.object()
                .put("version", VERSION)
                .put("uid", owner.uid())
                .put("count", count)
                .put("oldUntil", oldUntil.toString());
        if (progress != null) {
            json.putObject("progress")
                    .put("way", progress.way().name())
                    .put("target", progress.target())
                    .put("pulled", progress.pulled())
                    .put("since", progress.since().toString())
                    .put("newestPodAt", progress.newestPodAt().toString());
        }
        return json.toString();
    }
}
