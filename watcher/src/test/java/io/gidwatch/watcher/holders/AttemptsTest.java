package io.gidwatch.watcher.holders;

import static org.assertj.core.api.Assertions.assertThat;

import io.gidwatch.schemas.Attempt;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class AttemptsTest {
    private static final String UID = "0a1b2c3d-4e5f-6071-8293-a4b5c6d7e8f9";
    private static final String ESCAPED = "0a1b2c3d_4e5f_6071_8293_a4b5c6d7e8f9";

    @ParameterizedTest
    @CsvSource({
        "7:freezer:/slurm_n2/uid_0/job_4711/step_batch, SLURM_JOB 4711",
        "0::/system.slice/n1_slurmstepd.scope/job_4711/step_0/user/task_3, SLURM_JOB 4711",
        "0::/../../job_4711/step_extern/user/task_special, SLURM_JOB 4711",
        "0::/system.slice/slurmstepd.scope/sEKNKTV3WPV500/step_0/user/task_0, SLURM_SLUID sEKNKTV3WPV500",
        "0::/kubepods/pod" + UID + "/abc/slurmstepd.scope/job_12/step_0, SLURM_JOB 12",
        "0::/../../pod" + UID + "/abc, POD " + UID,
        "0::/../../kubepods-burstable-pod" + ESCAPED + ".slice/crio-abc.scope/container, POD " + UID,
        "4:memory:/kubepods/burstable/pod" + UID + "/abc, POD " + UID,
        "0::/kubepods.slice/kubepods-pod" + ESCAPED + ".slice/cri-containerd-abc.scope, POD " + UID,
        "0::/system.slice/kubepods-besteffort-pod" + ESCAPED + ".slice:cri-containerd:abc, POD " + UID
    })
    void aCgroupNamesItsAttempt(String line, String expected) {
        assertThat(Attempts.ofCgroup("9:pids:/\n" + line + "\n")
                        .map(attempt -> attempt.getKind() + " " + attempt.getId()))
                .contains(expected);
    }

    @ParameterizedTest
    @ValueSource(strings = {"0::/", "0::/system.slice/slurmd.service", "0::/ci/job_12/build", "0::/podman-12.scope"})
    void otherCgroupsNameNone(String line) {
        assertThat(Attempts.ofCgroup(line)).isEmpty();
    }

    @Test
    void aMissingRestartCountIsZeroAndAnUnreadableOneIsUnknown() {
        assertThat(Attempts.ofEnvironment(Map.of("SLURM_JOB_ID", "7")).map(Attempt::getRestarts))
                .contains(0);
        assertThat(Attempts.ofEnvironment(Map.of("SLURM_JOB_ID", "7", "SLURM_RESTART_COUNT", "many")))
                .hasValueSatisfying(attempt -> assertThat(attempt.getRestarts()).isNull());
        assertThat(Attempts.ofEnvironment(Map.of("SLURM_JOB_ID", "7 8"))).isEmpty();
    }
}
