package io.gidwatch.hooks.kubernetes;

import com.fasterxml.jackson.databind.JsonNode;
import io.gidwatch.hooks.scheduler.Objection;
import io.gidwatch.schemas.Reason;
import java.util.List;

/**
 * Holds a whole gang against disruption budgets, by the rules of eviction. The API server cannot be asked: it judges one
 * pod at a time, and not at all when a controller deletes the pods of a suspended workload.
 */
final class Budgets {
    private Budgets() {}

    /** Returns if every one of a namespace's budgets can spare all these pods at once. */
    static void check(List<JsonNode> budgets, List<JsonNode> pods) throws Objection {
        for (JsonNode budget : budgets) {
            List<JsonNode> covered = pods.stream()
                    .filter(pod -> Pod.of(pod).lives()
                            && !pod.at("/status/phase").asText().equals("Pending")
                            && Selectors.matches(budget.at("/spec/selector"), pod.at("/metadata/labels")))
                    .toList();
            if (!covered.isEmpty() && !spares(budget, covered)) {
                throw new Objection(
                        Reason.DISRUPTION_BUDGET,
                        ("The disruption budget %s/%s allows %d disruptions, and the restart would end %d of its pods."
                                        + " Loosen it, or restart the workload yourself.")
                                .formatted(
                                        budget.at("/metadata/namespace").asText(),
                                        budget.at("/metadata/name").asText(),
                                        allowed(budget),
                                        covered.size()));
            }
        }
    }

    private static boolean spares(JsonNode budget, List<JsonNode> pods) {
        long ready = pods.stream()
                .filter(pod -> Json.condition(pod, "Ready").isPresent())
                .count();
        int desired = budget.at("/status/desiredHealthy").asInt();
        boolean unreadyAreFree =
                budget.at("/spec/unhealthyPodEvictionPolicy").asText().equals("AlwaysAllow")
                        || (desired > 0 && budget.at("/status/currentHealthy").asInt() >= desired);
        return (unreadyAreFree ? ready : pods.size()) <= allowed(budget);
    }

    /** A budget allows nothing until its controller has seen its latest change. */
    private static int allowed(JsonNode budget) {
        return budget.at("/status/observedGeneration").asLong()
                        < budget.at("/metadata/generation").asLong()
                ? 0
                : budget.at("/status/disruptionsAllowed").asInt();
    }
}
