package io.gidwatch.hooks.site;

import static io.gidwatch.hooks.site.Site.action;
import static io.gidwatch.schemas.ActionKind.DRAIN;
import static org.assertj.core.api.Assertions.assertThat;

import io.gidwatch.hooks.scheduler.SchedulerException;
import io.gidwatch.schemas.Outcome;
import io.gidwatch.schemas.OutcomeStatus;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class AnnouncerTest {
    private final Site site = new Site();
    private final List<String> told = new ArrayList<>();
    private final Announcer announcer = new Announcer(
            request -> {
                told.add(request.json());
                if (request.json().contains("unlucky")) {
                    throw SchedulerException.unreachable("Busy.");
                }
                return new Hook.Answer(false, "", true);
            },
            site);

    private void accept(String node, OutcomeStatus status) {
        announcer.accept(Outcome.newBuilder()
                .setAction(action(DRAIN, node).build())
                .setStatus(status)
                .setDetail("Drained " + node + ".")
                .setAt(Site.START)
                .build());
    }

    private void finish() {
        while (announcer.nextDue().isPresent()) {
            site.now = announcer.nextDue().orElseThrow();
            announcer.step();
        }
    }

    @Test
    void onlyWhatWasDoneIsToldAndNeverAsAnOrder() {
        accept("n1", OutcomeStatus.WITHHELD);
        accept("n2", OutcomeStatus.FAILED);
        accept("n3", OutcomeStatus.DONE);
        finish();
        assertThat(told).singleElement().asString().contains("\"type\":\"drained\"", "\"node\":\"n3\"");
    }

    @Test
    void oneThatFailsIsTriedForAMinuteAndHoldsUpNoOther() {
        accept("unlucky", OutcomeStatus.DONE);
        accept("n2", OutcomeStatus.DONE);
        finish();
        assertThat(told.remove(1)).contains("\"node\":\"n2\"");
        assertThat(told).hasSize(60).containsOnly(told.get(0));
    }
}
