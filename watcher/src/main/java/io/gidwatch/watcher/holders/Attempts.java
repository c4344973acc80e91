package io.gidwatch.watcher.holders;

import com.google.common.primitives.Ints;
import io.gidwatch.schemas.Attempt;
import io.gidwatch.schemas.AttemptKind;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Which attempt a process belongs to. Its cgroup is the scheduler's word, and so outranks its environment. */
final class Attempts {
    private static final String JOB_ID = "SLURM_JOB_ID";
    private static final String RESTART_COUNT = "SLURM_RESTART_COUNT";
    static final Set<String> VARIABLES = Set.of(JOB_ID, RESTART_COUNT);

    // Unanchored, since sites move these trees and a cgroup namespace hides their roots.
    private static final Pattern SLURM = Pattern.compile("/(?:job_(\\d+)|(s[0-9A-HJKMNP-TV-Z]{13}))/step_");
    private static final Pattern POD =
            Pattern.compile("[/-]pod(\\p{XDigit}{8}(?:[-_]\\p{XDigit}{4}){3}[-_]\\p{XDigit}{12})\\b");

    private Attempts() {}

    /** From the text of /proc/PID/cgroup, v1 or v2. Slurm may itself run in a pod, so it comes first. */
    static Optional<Attempt> ofCgroup(String cgroup) {
        Matcher slurm = SLURM.matcher(cgroup);
        if (slurm.find()) {
            return Optional.of(
                    slurm.group(1) != null
                            ? attempt(AttemptKind.SLURM_JOB, slurm.group(1), null)
                            : attempt(AttemptKind.SLURM_SLUID, slurm.group(2), null));
        }
        Matcher pod = POD.matcher(cgroup);
        return pod.find()
                ? Optional.of(attempt(AttemptKind.POD, pod.group(1).replace('_', '-'), null))
                : Optional.empty();
    }

    /** Slurm sets no restart count on a job's first run. */
    static Optional<Attempt> ofEnvironment(Map<String, String> environment) {
        Integer restarts = Ints.tryParse(environment.getOrDefault(RESTART_COUNT, "0"));
        return Optional.ofNullable(environment.get(JOB_ID))
                .filter(id -> id.matches("\\d{1,10}"))
                .map(id -> attempt(AttemptKind.SLURM_JOB, id, restarts == null || restarts < 0 ? null : restarts));
    }

    private static Attempt attempt(AttemptKind kind, String id, @Nullable Integer restarts) {
        return Attempt.newBuilder()
                .setKind(kind)
                .setId(id)
                .setRestarts(restarts)
                .build();
    }
}
