package io.gidwatch.hooks.site;

import static io.gidwatch.hooks.site.Site.requeue;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.gidwatch.hooks.scheduler.SchedulerException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ExecHookTest {
    private static final Request REQUEST = Request.toDo(requeue().build());

    private static Hook script(String text) {
        return new ExecHook(List.of("sh", "-c", text), Duration.ofMinutes(1));
    }

    @Test
    void aNameArrivesUnchangedAndOnlyOnStandardInput() throws Exception {
        String name = "peculiar 'é' \"$HOME\"; `x`\n";
        Request request = Request.toDo(requeue().setJobId(name).build());

        String input = script("cat").call(request).text();

        assertThat(new ObjectMapper().readTree(input).get("job").asText()).isEqualTo(name);
        assertThat(script("echo \"$@\"; env").call(request).text()).doesNotContain("peculiar");
    }

    @Test
    void status77RefusesAndAnyOtherMeansTryAgain() throws SchedulerException {
        assertThat(script("echo out; echo first >&2; echo bad fan >&2; exit 77").call(REQUEST))
                .isEqualTo(new Hook.Answer(true, "bad fan", true));
        assertThatThrownBy(() -> script("echo busy; exit 75").call(REQUEST))
                .hasMessage("The hook ended with status 75. It said: busy");
    }

    @Test
    void outputPastTheLimitIsDroppedAndTheStatusStillCounts() throws SchedulerException {
        Hook loud = script("head -c 17000000 /dev/zero; head -c 1000000 /dev/zero >&2");
        Hook.Answer answer = loud.call(REQUEST);
        assertThat(answer.text().length()).isEqualTo(Hook.MOST_BYTES);
        assertThat(answer.refused()).isFalse();

        HookSettings settings = new HookSettings();
        settings.lists = true;
        assertThatThrownBy(new HookScheduler("default", loud, settings)::jobs).hasMessageContaining("over 16 MiB");
    }

    @Test
    void atTheTimeLimitTheProgramAndItsChildAreKilled(@TempDir Path folder) throws Exception {
        Path ids = folder.resolve("ids");
        Hook stuck = new ExecHook(
                List.of("sh", "-c", "sleep 600 & printf '%s\\n' $$ $! > \"$0\"; wait", ids.toString()),
                Duration.ofSeconds(2));

        assertThatThrownBy(() -> stuck.call(REQUEST)).hasMessageContaining("within 2 s, and was killed");

        // A process that is dead but not yet reaped has no command.
        assertThat(Files.readAllLines(ids))
                .hasSize(2)
                .allSatisfy(id -> await().until(() -> ProcessHandle.of(Long.parseLong(id))
                        .flatMap(process -> process.info().command())
                        .isEmpty()));
    }
}
