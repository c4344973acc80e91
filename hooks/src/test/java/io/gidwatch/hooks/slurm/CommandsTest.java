package io.gidwatch.hooks.slurm;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gidwatch.hooks.scheduler.SchedulerException;
import io.gidwatch.schemas.Reason;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CommandsTest {
    private final SlurmSettings settings = new SlurmSettings();
    private final Commands commands = new Commands(settings);

    @Test
    void variablesThatWouldSwayTheOutputAreDroppedAndThoseThatConnectAreKept() {
        settings.conf = "/site/slurm.conf";
        Map<String, String> environment = new HashMap<>();
        for (String name : List.of(
                "SQUEUE_USERS",
                "SINFO_PARTITION",
                "SCANCEL_STATE",
                "SCONTROL_FEDERATION",
                "SLURM_CLUSTERS",
                "SLURM_TIME_FORMAT",
                "SLURM_CONF",
                "SLURM_CONF_SERVER",
                "PATH")) {
            environment.put(name, "set");
        }
        commands.prepare(environment);

        assertThat(environment)
                .isEqualTo(Map.of(
                        "PATH", "set",
                        "SLURM_CONF_SERVER", "set",
                        "SLURM_CONF", "/site/slurm.conf",
                        "SLURM_TIME_FORMAT", "%s",
                        "SQUEUE_ARRAY_UNIQUE", "1"));
    }

    @ParameterizedTest
    @CsvSource({
        "Unable to contact slurm controller (connect failure), 1, SCHEDULER_UNREACHABLE",
        "Unexpected message received for job 7, 1, SCHEDULER_UNREACHABLE",
        "Socket timed out on send/recv operation, 1, SCHEDULER_UNREACHABLE",
        "'', 137, SCHEDULER_UNREACHABLE",
        "slurm_update error: Invalid user id, 1, NOT_PERMITTED",
        "Kill job error on job id 7: Access/permission denied, 210, NOT_PERMITTED",
        "Job is pending execution for job 7, 1, SCHEDULER_REFUSED"
    })
    void aComplaintSaysWhetherTheChangeMayHaveBeenMade(String complaint, String status, Reason reason) {
        assertThatExceptionOfType(SchedulerException.class)
                .isThrownBy(() -> commands.change("rights", "sh", "-c", "echo \"$0\" >&2; exit $1", complaint, status))
                .withMessageContaining(complaint)
                .returns(reason, SchedulerException::reason);
    }

    @Test
    void aMissingCommandSaysWhatToDo() {
        settings.bin = "/no/such/folder";
        assertThatThrownBy(() -> commands.read("squeue", List.of()))
                .hasMessageContainingAll("/no/such/folder/squeue", "slurm.bin");
    }

    @Test
    void textWithBytesThatCouldNotBeReadIsNotWrittenBack() {
        assertThat(Commands.canPass("ticket 12")).isTrue();
        assertThat(Commands.canPass("caf\uFFFD")).isFalse();
    }
}
