package io.gidwatch.hooks.slurm;

import static com.google.common.base.Preconditions.checkArgument;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** The {@code slurm:} section of the configuration. docs/slurm.md describes each key. */
public final class SlurmSettings {
    public Duration pollPeriod = Duration.ofSeconds(10);
    public Duration commandTimeout = Duration.ofSeconds(15);

    /** The folder of squeue, sinfo, scontrol and scancel; null to find them on the PATH. */
    public @Nullable String bin;

    /** The path of slurm.conf; null for Slurm's default. */
    public @Nullable String conf;

    /** Sent to a running job before its requeue, written as for sbatch: USR1 for its steps, B:USR1 for its script. */
    public @Nullable String signal;

    public Duration signalWait = Duration.ofSeconds(30);

    public void validate() {
        checkRange("poll_period", pollPeriod, 1, 60);
        checkRange("command_timeout", commandTimeout, 1, 60);
        checkRange("signal_wait", signalWait, 0, 300);
        checkArgument(bin == null || !bin.isBlank(), "slurm.bin must name a folder, or be left out");
        checkArgument(conf == null || !conf.isBlank(), "slurm.conf must name a file, or be left out");
        checkArgument(
                signal == null
                        || signal.matches("(?i)(B:)?(SIG)?(HUP|INT|QUIT|ABRT|ALRM|TERM|USR1|USR2|URG|CONT|XCPU)"),
                "slurm.signal must be a signal that a job can catch, such as USR1, or B:USR1 for the batch script");
    }

    private static void checkRange(String key, Duration value, int leastSeconds, int mostSeconds) {
        checkArgument(
                value.compareTo(Duration.ofSeconds(leastSeconds)) >= 0
                        && value.compareTo(Duration.ofSeconds(mostSeconds)) <= 0,
                "slurm.%s must be from %ss to %ss",
                key,
                leastSeconds,
                mostSeconds);
    }
}
