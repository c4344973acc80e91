package io.gidwatch.hooks.kubernetes;

import static io.gidwatch.hooks.kubernetes.Manifests.json;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.gidwatch.hooks.scheduler.Objection;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BudgetsTest {
    private static final String POD =
            "{metadata: {labels: {app: 'train'}}, status: {phase: 'Running', conditions: [{type: 'Ready', status: '%s'}]}}";
    private static final String BUDGET =
            "{metadata: {generation: 1}, spec: {selector: {}}, status: {observedGeneration: 1, disruptionsAllowed: 0}}";

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            {status: {disruptionsAllowed: 1}}                                    | True  | false
            {status: {disruptionsAllowed: 2}}                                    | True  | true
            {metadata: {generation: 2}, status: {disruptionsAllowed: 2}}         | True  | false
            {status: {desiredHealthy: 3, currentHealthy: 3}}                     | False | true
            {status: {desiredHealthy: 3, currentHealthy: 2}}                     | False | false
            {spec: {unhealthyPodEvictionPolicy: 'AlwaysAllow'}}                  | False | true
            {spec: {unhealthyPodEvictionPolicy: 'AlwaysAllow'}}                  | True  | false
            """)
    void aBudgetMustSpareBothPodsAtOnce(String change, String ready, boolean allowed) {
        JsonNode pod = json(POD.formatted(ready));
        assertThat(allows(json(BUDGET, change), pod, pod)).isEqualTo(allowed);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            null                                                                     | false
            {}                                                                       | true
            {matchLabels: {app: 'train'}}                                            | true
            {matchLabels: {app: 'train', tier: 'x'}}                                 | false
            {matchExpressions: [{key: 'app', operator: 'In', values: ['train']}]}    | true
            {matchExpressions: [{key: 'app', operator: 'NotIn', values: ['train']}]} | false
            {matchExpressions: [{key: 'tier', operator: 'NotIn', values: ['x']}]}    | true
            {matchExpressions: [{key: 'tier', operator: 'Exists'}]}                  | false
            {matchExpressions: [{key: 'tier', operator: 'DoesNotExist'}]}            | true
            """)
    void aBudgetCoversOnlyWhatItSelects(String selector, boolean covered) {
        JsonNode budget = json(BUDGET, "{spec: {selector: " + selector + "}}");
        assertThat(allows(budget, json(POD.formatted("True")))).isEqualTo(!covered);
    }

    @ParameterizedTest
    @CsvSource({"Pending", "Failed", "Succeeded"})
    void aPodThatDoesNotRunCostsNothing(String phase) {
        assertThat(allows(json(BUDGET), json("{status: {phase: '" + phase + "'}}")))
                .isTrue();
    }

    @ParameterizedTest
    @CsvSource({"True, 5, true", "True, 4, true", "True, 3, false", "False, 2, true", "False, 1, false"})
    void podsLostSinceTheStatusWasWrittenAreTakenOffIt(String ready, int healthyNow, boolean allowed) {
        JsonNode budget = json(BUDGET, "{status: {desiredHealthy: 2, currentHealthy: 4, disruptionsAllowed: 2}}");
        JsonNode pod = json(POD.formatted(ready));
        assertThat(allows(budget, healthyNow, pod, pod)).isEqualTo(allowed);
    }

    private static boolean allows(JsonNode budget, JsonNode... pods) {
        return allows(budget, budget.at("/status/currentHealthy").asInt(), pods);
    }

    private static boolean allows(JsonNode budget, int healthyNow, JsonNode... pods) {
        try {
            Budgets.checkRoom(budget, List.of(pods), healthyNow);
            return true;
        } catch (Objection e) {
            return false;
        }
    }
}
