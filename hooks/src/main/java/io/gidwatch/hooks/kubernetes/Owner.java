package io.gidwatch.hooks.kubernetes;

import com.fasterxml.jackson.databind.JsonNode;
import io.gidwatch.schemas.JobState;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The little that is kept of a workload's own object, such as a Job.
 *
 * @param end null while it goes on
 * @param queued whether Kueue decides when it is suspended
 * @param restarts gidwatch's records on it, by group. Only a LeaderWorkerSet has groups; the others have "" alone
 */
record Owner(
        Ref ref,
        @Nullable Ref controller,
        @Nullable End end,
        boolean suspended,
        boolean queued,
        boolean optedOut,
        Map<String, Restart> restarts) {

    record End(JobState state, @Nullable Instant at) {}

    static Owner of(Kind kind, JsonNode object) {
        Ref ref = Ref.of(kind.resource, object);
        boolean suspendable = !kind.suspendField.isEmpty();
        boolean queued = object.at("/metadata/labels").has("kueue.x-k8s.io/queue-name")
                || Json.managers(object, kind.suspendField).stream().anyMatch(manager -> manager.startsWith("kueue"));
        return new Owner(
                ref,
                Ref.controllerOf(object),
                end(object).orElse(null),
                suspendable && object.at(kind.suspendField).asBoolean(),
                suspendable && queued,
                Json.optsOut(object),
                Restart.readAll(ref, object.at("/metadata/annotations")));
    }

    /** The kinds have different words for the same ends, and none uses another's word for something else. */
    private static Optional<End> end(JsonNode object) {
        JsonNode volcano = object.at("/status/state");
        JobState byPhase = switch (volcano.path("phase").asText()) {
            case "Completing", "Completed" -> JobState.COMPLETED;
            case "Failed" -> JobState.FAILED;
            case "Terminating", "Terminated" -> JobState.CANCELLED;
            default -> null;
        };
        if (byPhase != null) {
            return Optional.of(end(byPhase, volcano));
        }
        return first(object, List.of("SuccessCriteriaMet", "Complete", "Completed", "Succeeded"))
                .map(condition -> end(JobState.COMPLETED, condition))
                .or(() -> first(object, List.of("FailureTarget", "Failed")).map(Owner::failure))
                .or(() ->
                        Json.time(object.at("/metadata/deletionTimestamp")).map(at -> new End(JobState.CANCELLED, at)));
    }

    private static Optional<JsonNode> first(JsonNode object, List<String> types) {
        return types.stream()
                .map(type -> Json.condition(object, type))
                .flatMap(Optional::stream)
                .findFirst();
    }

    private static End failure(JsonNode condition) {
        boolean late = condition.path("reason").asText().equals("DeadlineExceeded");
        return end(late ? JobState.TIMED_OUT : JobState.FAILED, condition);
    }

    private static End end(JobState state, JsonNode change) {
        return new End(state, Json.time(change.path("lastTransitionTime")).orElse(null));
    }

    Restart restart(String group) {
        return restarts.getOrDefault(group, Restart.NONE);
    }

    boolean isRestarting() {
        return restarts.values().stream().anyMatch(restart -> restart.progress() != null);
    }
}
