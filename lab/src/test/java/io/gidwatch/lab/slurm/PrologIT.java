package io.gidwatch.lab.slurm;

import static io.gidwatch.lab.slurm.SlurmLab.FOR_EVER;
import static io.gidwatch.lab.slurm.SlurmLab.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.gidwatch.lab.kernel.Guest;
import io.gidwatch.schemas.AttemptKind;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The shipped Prolog on a real Slurm, with n1's verdict written by hand. MainLoopIT gives it a real watcher's. */
class PrologIT {
    private static final String FAULT = "mlx5_0: the GID of $(reboot) moved from index 3 to 4";
    private static final long NEVER_STALE = 1_000_000_000_000L;

    private static SlurmLab lab;
    private static Path data;

    @BeforeAll
    static void start(@TempDir Path folder) throws IOException {
        Path prolog = Files.writeString(folder.resolve("prolog"), """
                #!/bin/bash
                export GIDWATCH_DATA='%s'/$SLURMD_NODENAME
                [[ -e $GIDWATCH_DATA/observe ]] || export GIDWATCH_ENFORCE=yes
                exec '%s/deploy/slurm/gidwatch-prolog' 2>>'%1$s/said'
                """.formatted(folder, Guest.ROOT));
        Files.setPosixFilePermissions(prolog, PosixFilePermissions.fromString("rwxr-xr-x"));
        Files.writeString(folder.resolve("extra.conf"), "Prolog=" + prolog + "\nPrologFlags=Alloc,DeferBatch\n");
        data = Files.createDirectory(folder.resolve("n1"));
        lab = SlurmLab.start(folder);
    }

    @AfterEach
    void clear() throws IOException {
        for (String file : List.of("verdict", "observe", "../said")) {
            Files.deleteIfExists(data.resolve(file));
        }
        lab.clear();
    }

    @AfterAll
    static void stop() throws IOException {
        lab.close();
    }

    @Test
    void aJobIsRequeuedUnheldBeforeItRunsAndTheServerLaterReleasesTheNode() throws IOException {
        fault();
        String id = lab.submit("--nodelist=n1,n2", "--wrap=touch ran");
        awaitSaid("job " + id + ": requeued");

        lab.awaitJob(id, "PENDING", 1);
        assertThat(lab.job(id, "PriorityLong")).as("0 if it is held").isNotEqualTo("0");
        assertThat(lab.node("n1", "Reason")).isEqualTo("gidwatch: " + FAULT);
        assertThat(lab.folder().resolve("ran")).doesNotExist();

        Files.delete(data.resolve("verdict"));
        try (Server server = Server.start(lab, "act");
                InjectedNodes healthy = new InjectedNodes(AttemptKind.SLURM_JOB)) {
            healthy.connect(server.kafka());
            server.awaitEveryIncidentResolved();
            assertThat(server.outcomes()).containsExactly("RELEASE n1 DONE");
        }
        lab.run("scontrol", "update", "JobId=" + id, "StartTime=now");
        lab.awaitJob(id, "COMPLETED", 1);
    }

    @Test
    void onlyTheArrayTaskOnThatNodeIsRequeued() throws IOException {
        fault();
        String array = lab.submit("--array=0-1", "--exclusive", "--hold", "--exclude=n3,n4", FOR_EVER);
        lab.drain("n1", "so that the last task, which has the array's id, is the one to land here");
        lab.run("scontrol", "release", array);
        lab.awaitJob(array + "_0", "RUNNING", 0);
        lab.run("scontrol", "update", "NodeName=n1", "State=RESUME");

        lab.awaitJob(array + "_1", "PENDING", 1);
        lab.assertJob(array + "_0", "RUNNING", 0);
    }

    @Test
    void aHeterogeneousJobIsRequeuedWhole() throws IOException {
        fault();
        String id = lab.submit("--nodelist=n2", FOR_EVER, ":", "--nodelist=n1");

        lab.awaitJob(id, "PENDING", 1);
    }

    @Test
    void anInteractiveJobIsRefused() throws IOException {
        fault();

        assertThat(lab.begin("srun", "--nodelist=n1", "touch", "ran-interactively")
                        .onExit()
                        .join()
                        .exitValue())
                .isNotZero();
        assertThat(lab.folder().resolve("ran-interactively")).doesNotExist();
        assertThat(lab.node("n1", "Reason")).startsWith("gidwatch:");
    }

    @Test
    void aJobThatForbidsARequeueRunsOnTheDrainedNode() throws IOException {
        fault();
        for (String option : List.of("--no-requeue", "--comment=test GIDWATCH=off")) {
            assertRuns(option);
            assertThat(lab.isDrained("n1")).as(option).isTrue();
            lab.clear();
        }
    }

    @Test
    void unlessItIsSwitchedOnItOnlyLogs() throws IOException {
        fault();
        Files.createFile(data.resolve("observe"));

        assertRuns("--requeue");
        awaitSaid("let in, since GIDWATCH_ENFORCE is off (" + FAULT + ")");
        assertThat(lab.isDrained("n1")).isFalse();
    }

    @Test
    void aVerdictThatIsMissingStaleForeignOrOfAnotherFaultLetsTheJobIn() throws IOException {
        assertRuns("--requeue");
        for (String text : List.of(
                verdict(1, boot(), 1, "GID_MOVED"),
                verdict(1, "another-boot", NEVER_STALE, "GID_MOVED"),
                verdict(2, boot(), NEVER_STALE, "GID_MOVED"),
                verdict(1, boot(), NEVER_STALE, "CONFIG_DRIFT"))) {
            Files.writeString(data.resolve("verdict"), text);
            assertRuns("--requeue");
        }
        assertThat(lab.isDrained("n1")).isFalse();
    }

    private static void assertRuns(String option) {
        lab.awaitJob(lab.submit("--nodelist=n1", option, "--wrap=true"), "COMPLETED", 0);
    }

    private static void fault() throws IOException {
        Files.writeString(data.resolve("verdict"), verdict(1, boot(), NEVER_STALE, "GID_MOVED"));
    }

    private static String verdict(int version, String boot, long staleAt, String kind) {
        return "gidwatch-verdict %d %s %d\n%s %s\n".formatted(version, boot, staleAt, kind, FAULT);
    }

    private static String boot() throws IOException {
        return Files.readString(Path.of("/proc/sys/kernel/random/boot_id")).strip();
    }

    private static void awaitSaid(String text) {
        eventually()
                .untilAsserted(
                        () -> assertThat(lab.folder().resolve("said")).content().contains(text));
    }
}
