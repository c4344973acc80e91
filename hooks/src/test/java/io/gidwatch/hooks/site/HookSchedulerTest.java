package io.gidwatch.hooks.site;

import static io.gidwatch.hooks.site.Site.action;
import static io.gidwatch.hooks.site.Site.requeue;
import static io.gidwatch.schemas.ActionKind.DRAIN;
import static io.gidwatch.schemas.OutcomeStatus.DONE;
import static io.gidwatch.schemas.OutcomeStatus.FAILED;
import static io.gidwatch.schemas.OutcomeStatus.WITHHELD;
import static org.assertj.core.api.Assertions.assertThat;

import io.gidwatch.hooks.scheduler.SchedulerException;
import io.gidwatch.schemas.Intent;
import io.gidwatch.schemas.Mode;
import io.gidwatch.schemas.Outcome;
import io.gidwatch.schemas.Reason;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** What the executor makes of a hook's answers. */
class HookSchedulerTest {
    private final Site site = new Site();
    private final List<String> keys = new ArrayList<>();
    private String node = "{\"name\": \"n1\", \"drained\": true, \"reason\": \"gidwatch: moved\"}";
    private int failures;
    private boolean refuses;

    private final Hook hook = request -> {
        if (!request.json().contains("\"node\"")) {
            return new Hook.Answer(false, """
                    {"nodes": [%s], "jobs": [{"id": 4711, "restarts": 0, "state": "running", "nodes": ["n1"]}]}
                    """.formatted(node), true);
        }
        assertThat(site.sent).last().isInstanceOf(Intent.class);
        keys.add(request.key());
        if (failures-- > 0) {
            throw SchedulerException.unreachable("Busy.");
        }
        return new Hook.Answer(refuses, "not\ntoday", true);
    };

    @Test
    void anObservedOrExpiredActionNeverReachesTheHook() {
        assertThat(site.carryOut(hook, action(DRAIN, "n1").setMode(Mode.OBSERVE)))
                .returns(Reason.OBSERVING, Outcome::getReason);
        assertThat(site.carryOut(hook, action(DRAIN, "n1").setExpiresAt(Site.START)))
                .returns(Reason.EXPIRED, Outcome::getReason);
        assertThat(keys).isEmpty();
    }

    @Test
    void aHookThatNeverSucceedsIsTriedEachSecondUntilTheActionExpires() {
        failures = Integer.MAX_VALUE;
        assertThat(site.carryOut(hook, action(DRAIN, "n1")))
                .returns(FAILED, Outcome::getStatus)
                .returns("Busy.", Outcome::getDetail);
        assertThat(keys).hasSize(60).containsOnly(keys.get(0));
    }

    @Test
    void aRequeueIsTriedAgainUnderItsKey() {
        site.settings.lists = true;
        failures = 2;
        assertThat(site.carryOut(hook, requeue()).getStatus()).isEqualTo(DONE);
        assertThat(keys).hasSize(3).containsOnly(keys.get(0));
    }

    @Test
    void aRefusalIsWithheldWithTheHooksWords() {
        refuses = true;
        assertThat(site.carryOut(hook, action(DRAIN, "n1")))
                .returns(WITHHELD, Outcome::getStatus)
                .returns(Reason.SCHEDULER_REFUSED, Outcome::getReason)
                .returns("The hook refused. It said: not today", Outcome::getDetail);
        site.settings.lists = true;
        assertThat(site.carryOut(hook, requeue())).returns(Reason.REQUEUE_DISABLED, Outcome::getReason);
        assertThat(keys).hasSize(2);
    }

    @Test
    void aRefusalAfterAnUnknownResultDoesNotPromiseThatNothingChanged() {
        failures = 1;
        refuses = true;
        assertThat(site.carryOut(hook, action(DRAIN, "n1")).getStatus()).isEqualTo(FAILED);
    }

    @Test
    void anAttemptThatIsNotListedIsNeverRequeued() {
        assertThat(site.carryOut(hook, requeue())).returns(Reason.UNKNOWN_JOB, Outcome::getReason);
        site.settings.lists = true;
        assertThat(site.carryOut(hook, requeue().setRestarts(1))).returns(Reason.UNKNOWN_JOB, Outcome::getReason);
        assertThat(keys).isEmpty();
    }

    @Test
    void aListedDrainOfSomeoneElsesIsLeftAlone() {
        site.settings.lists = true;
        node = "{\"name\": \"n1\", \"drained\": true}";
        assertThat(site.carryOut(hook, action(DRAIN, "n1"))).returns(Reason.DRAINED_BY_OTHER, Outcome::getReason);
        assertThat(keys).isEmpty();
    }
}
