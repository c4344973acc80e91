package io.gidwatch.hooks.site;

import static io.gidwatch.hooks.site.Site.action;
import static io.gidwatch.hooks.site.Site.requeue;
import static io.gidwatch.schemas.ActionKind.DRAIN;
import static io.gidwatch.schemas.ActionKind.RELEASE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.gidwatch.hooks.process.Program;
import io.gidwatch.hooks.scheduler.JobView;
import io.gidwatch.hooks.scheduler.NodeView;
import io.gidwatch.schemas.DrainedBy;
import io.gidwatch.schemas.OutcomeStatus;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Holds docs/hooks.md to its word. */
class ManualTest {
    private static String block(String language) throws IOException {
        String manual = Files.readString(Path.of("../docs/hooks.md"));
        int start = manual.indexOf('\n', manual.indexOf("```" + language)) + 1;
        return manual.substring(start, manual.indexOf("```", start));
    }

    @Test
    void theRequestShownIsTheOneThatIsSent() throws IOException {
        Request request = Request.toDo(requeue()
                .setReason("gidwatch: requeued off n1, it held GID index 3")
                .build());
        assertThat(request.json())
                .isEqualTo(new ObjectMapper().readTree(block("json")).toString());
    }

    @Test
    void theWorkedExampleDrainsRequeuesOnceAndReleasesOnlyItsOwn(@TempDir Path folder) throws Exception {
        String database = folder.resolve("queue.db").toString();
        String load = "import sqlite3, sys; sqlite3.connect(sys.argv[1]).executescript(sys.stdin.read())";
        Program.Exit loaded = Program.run(
                new ProcessBuilder("env", "python3", "-c", load, database),
                block("sql").getBytes(UTF_8),
                Duration.ofMinutes(1),
                0);
        assumeTrue(loaded.status() != 127, "The example needs python3");
        assertThat(loaded.errors()).isEmpty();
        Path program = Files.writeString(folder.resolve("hook.py"), block("python"));
        assertThat(program.toFile().setExecutable(true)).isTrue();
        Site site = new Site();
        site.settings.command = List.of(program.toString(), database);
        site.settings.lists = true;
        Hook hook = site.open();
        HookScheduler scheduler = new HookScheduler("default", hook, site.settings);

        assertThat(site.carryOut(hook, action(DRAIN, "n1")).getStatus()).isEqualTo(OutcomeStatus.DONE);
        assertThat(site.carryOut(hook, requeue()).getStatus()).isEqualTo(OutcomeStatus.DONE);
        // Past gidwatch's own checks, as after a race with an operator or a lost answer.
        assertThat(scheduler.carryOut(requeue().build())).isEmpty();
        assertThat(scheduler.carryOut(action(RELEASE, "n2").build())).isEmpty();
        assertThat(scheduler.carryOut(action(DRAIN, "n2").build()).orElseThrow())
                .contains("someone else has drained it");
        assertThat(site.carryOut(hook, action(RELEASE, "n1")).getStatus()).isEqualTo(OutcomeStatus.DONE);

        assertThat(scheduler.jobs())
                .extracting(JobView::id, JobView::restarts, JobView::state)
                .containsExactly(tuple("4711", 1, null));
        assertThat(scheduler.nodes())
                .extracting(NodeView::drainedBy, NodeView::reason)
                .containsExactly(tuple(DrainedBy.NOBODY, null), tuple(DrainedBy.OTHER, "bad fan"));
    }
}
