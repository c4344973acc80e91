package io.gidwatch.hooks.site;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gidwatch.hooks.scheduler.JobView;
import io.gidwatch.hooks.scheduler.NodeView;
import io.gidwatch.hooks.scheduler.SchedulerException;
import io.gidwatch.schemas.DrainedBy;
import io.gidwatch.schemas.JobState;
import io.gidwatch.schemas.Reason;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ListingTest {
    @Test
    void everyFieldOfAJobIsRead() throws SchedulerException {
        assertThat(Listing.jobs("""
                        \uFEFF{"jobs": [{"id": 7, "restarts": 2, "state": "FAILED", "nodes": ["n1"], "may_requeue": false,\r
                          "name": "a\\nb", "user": "ann", "partition": "gpu",
                          "started_at": "2026-03-01T13:00:00+01:00", "ended_at": "2026-03-01T12:00:05Z"}]}
                        """))
                .containsExactly(new JobView(
                        "7",
                        2,
                        JobState.FAILED,
                        List.of("7"),
                        "a b",
                        "ann",
                        "gpu",
                        List.of("n1"),
                        Reason.REQUEUE_DISABLED,
                        Site.START,
                        Site.START.plusSeconds(5)));
    }

    @Test
    void aDrainIsGidwatchsOnlyByItsReason() throws SchedulerException {
        assertThat(Listing.nodes("""
                        {"nodes": [{"name": "a", "drained": true, "reason": "gidwatch: moved"},
                                   {"name": "b", "drained": true, "reason": "ask gidwatch: why"},
                                   {"name": "c", "drained": false, "reason": "gidwatch: moved", "partitions": ["gpu"]}]}
                        """))
                .extracting(NodeView::drainedBy)
                .containsExactly(DrainedBy.GIDWATCH, DrainedBy.OTHER, DrainedBy.NOBODY);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            ''                                                                  | must be {"jobs": [...]}
            []                                                                  | must be {"jobs": [...]}
            {"jobs": [                                                          | not valid JSON at line 1
            {"jobs": []} {"jobs": []}                                           | not valid JSON
            {"jobs": [7]}                                                       | entry 1, it must be an object
            {"jobs": [{"restarts": 0, "state": "queued"}]}                      | id must be text
            {"jobs": [{"id": 7, "state": "queued"}]}                            | restarts must be a whole number
            {"jobs": [{"id": 7, "restarts": 0, "state": "R"}]}                  | state must be queued, running
            {"jobs": [{"id": 7, "restarts": 0, "state": "running"}]}            | nodes must be a list
            {"jobs": [{"id": 7, "restarts": 0, "state": "failed"}]}             | ended_at must be a time
            {"jobs": [{"id": 7, "requeue": false}]}                             | is not one of [id, restarts
            {"jobs": [{"id": 7, "restarts": 0, "state": "queued", "may_requeue": "no"}]} | must be true or false
            {"jobs": [{"id": 7, "restarts": 0, "state": "queued"}, {"id": "7", "restarts": 1, "state": "queued"}]} | entry 2, an earlier
            """)
    void oneMistakeFailsTheListAndIsNamed(String answer, String cause) {
        assertThatThrownBy(() -> Listing.jobs(answer))
                .isInstanceOf(SchedulerException.class)
                .hasMessageContaining(cause);
    }
}
