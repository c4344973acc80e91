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

    private static boolean allows(JsonNode budget, JsonNode... pods) {
        try {
            Budgets.check(List.of(budget), List.of(pods));
            return true;
        } catch (Objection e) {
            return false;
        }
    }
}
