package io.gidwatch.hooks.kubernetes;

import static io.gidwatch.hooks.kubernetes.Manifests.json;
import static org.assertj.core.api.Assertions.assertThat;

import io.gidwatch.schemas.DrainedBy;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class NodeTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            {taints: [{key: 'nvidia.com/gpu', effect: 'NoSchedule'}]}                           | True    | NOBODY
            {taints: [{key: 'gidwatch.io/drained', effect: 'PreferNoSchedule'}]}                | True    | NOBODY
            {unschedulable: true}                                                               | True    | OTHER
            {}                                                                                  | Unknown | OTHER
            {unschedulable: true, taints: [{key: 'gidwatch.io/drained', effect: 'NoSchedule'}]} | False   | GIDWATCH
            """)
    void ourTaintCountsBeforeACordonAndOtherTaintsNotAtAll(String spec, String ready, DrainedBy drainedBy) {
        String node = "{spec: %s, status: {conditions: [{type: 'Ready', status: '%s'}]}}".formatted(spec, ready);
        assertThat(Node.of(json(node)).view().drainedBy()).isEqualTo(drainedBy);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            {operator: 'Exists'}                        | true
            {operator: 'Exists', effect: 'NoSchedule'}  | true
            {key: 'gidwatch.io/drained'}                | true
            {operator: 'Exists', effect: 'NoExecute'}   | false
            {key: 'nvidia.com/gpu', operator: 'Exists'} | false
            {key: 'gidwatch.io/drained', value: 'x'}    | false
            """)
    void onlyAMatchingTolerationGetsPastTheDrain(String toleration, boolean admitted) {
        assertThat(Node.admitsDespiteDrain(json("{spec: {tolerations: [" + toleration + "]}}")))
                .isEqualTo(admitted);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            {template: %s}
            {replicatedJobs: [{template: {spec: {template: %s}}}]}
            {pytorchReplicaSpecs: {Worker: {template: %s}}}
            {leaderWorkerTemplate: {workerTemplate: %s}}
            {tasks: [{template: %s}]}
            """)
    void aNodeNameInAnyKindsTemplatePinsItAndALabelOfThatNameDoesNot(String spec) {
        String template = "{spec: {nodeName: 'n1', nodeSelector: {nodeName: 'n2'}, containers: []}}";
        assertThat(Node.pinnedBy(json("{spec: " + spec.formatted(template) + "}")))
                .containsExactly("n1");
    }
}
