package io.gidwatch.processor.cluster;

import io.gidwatch.processor.policy.Evidence;
import io.gidwatch.processor.policy.JobRules;
import io.gidwatch.processor.policy.Policy;
import io.gidwatch.roce.Choice;
import io.gidwatch.schemas.Attempt;
import io.gidwatch.schemas.AttemptKind;
import io.gidwatch.schemas.Exposure;
import io.gidwatch.schemas.Holder;
import io.gidwatch.schemas.Incident;
import io.gidwatch.schemas.Job;
import io.gidwatch.schemas.JobState;
import io.gidwatch.schemas.state.NodeReport;
import io.gidwatch.schemas.state.NodeState;
import io.gidwatch.schemas.words.Happenings;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The verdict on one holder of one exposure: the join of a node's report with its jobs. Findings are worked out anew
 * from both sides each time, so it does not matter which arrived first.
 *
 * @param key names the holder and the exposure, whether or not the job is known yet
 * @param holder null when the watcher could not see the holders
 * @param job null when the holder matches no attempt
 */
record Finding(
        String key,
        Exposure exposure,
        Instant at,
        @Nullable Holder holder,
        @Nullable Job job,
        Evidence evidence,
        boolean callsForRequeue) {

    static final Comparator<Finding> BY_STRENGTH =
            Comparator.comparing(Finding::callsForRequeue).thenComparing(Finding::evidence);

    static List<Finding> on(NodeState node, List<Job> jobs, Policy policy) {
        NodeReport report = node.getReport();
        List<Finding> findings = new ArrayList<>();
        for (Exposure exposure : report.getSnapshot().getExposures()) {
            Instant at = Faults.brokerTime(report, exposure.getUptimeMillis());
            Instant windowEnd = at.plus(policy.failureWindow);
            boolean recent = !report.getAt().isAfter(windowEnd);
            String prefix = report.getBootId() + "/" + exposure.getId() + "/";
            for (Holder holder : exposure.getHolders()) {
                Job job = Jobs.of(holder, at, jobs);
                boolean failed = job != null && failedBy(job, windowEnd);
                boolean errorsCount = recent || errorsWereSeen(node.getIncident(), job);
                // A process that was seen outweighs the scheduler's clock, unless it is a stray of a job long over.
                boolean over = job != null
                        && Jobs.endedBefore(job, holder.getSeenAtExposure() ? at.minus(Jobs.CLOCK_SLACK) : at);
                Evidence evidence = JobRules.judge(
                        exposure, holder, new JobRules.Circumstances(job != null, over, failed, errorsCount));
                boolean requeue = JobRules.callsForRequeue(evidence, exposure.getRole(), failed, recent, policy);
                findings.add(new Finding(prefix + holder.getPid(), exposure, at, holder, job, evidence, requeue));
            }
            for (Job job : exposure.getHoldersKnown() ? List.<Job>of() : jobs) {
                if (ranAt(job, at)) {
                    Evidence evidence = JobRules.judgeUnseen(exposure);
                    boolean requeue = JobRules.callsForRequeue(
                            evidence, exposure.getRole(), failedBy(job, windowEnd), recent, policy);
                    findings.add(new Finding(prefix + Jobs.key(job), exposure, at, null, job, evidence, requeue));
                }
            }
        }
        return findings;
    }

    private static boolean failedBy(Job job, Instant time) {
        return job.getState() == JobState.FAILED
                && !Objects.requireNonNullElse(job.getEndedAt(), job.getObservedAt())
                        .isAfter(time);
    }

    static boolean ranAt(Job job, Instant time) {
        Instant started = job.getStartedAt();
        return (started == null || !started.isAfter(time)) && !Jobs.endedBefore(job, time);
    }

    private static boolean errorsWereSeen(@Nullable Incident incident, @Nullable Job job) {
        return incident != null
                && job != null
                && incident.getJobs().stream()
                        .anyMatch(known ->
                                Jobs.key(known.getId(), known.getRestarts()).equals(Jobs.key(job))
                                        && known.getEvidence().equals(Evidence.QUEUE_PAIRS_FAILED.name()));
    }

    /** 0 is no news. Once an incident is resolved, only a graver finding opens another. */
    int gravity() {
        return evidence == Evidence.NOT_YET_KNOWN
                ? 0
                : callsForRequeue
                        ? 3
                        : switch (evidence.verdict()) {
                            case NOT_HIT -> 0;
                            case POSSIBLY_HIT -> 1;
                            case HIT -> 2;
                        };
    }

    /** The job's id or, without one, the node's own word for the holder. */
    String subject() {
        if (job != null) {
            return job.getId();
        }
        Holder process = Objects.requireNonNull(holder);
        Attempt attempt = process.getAttempt();
        return attempt != null ? attempt.getId() : "pid " + process.getPid();
    }

    /** The UID of the holder's pod, if it ran in one. */
    @Nullable
    String pod() {
        Attempt attempt = holder == null ? null : holder.getAttempt();
        return attempt != null && attempt.getKind() == AttemptKind.POD ? attempt.getId() : null;
    }

    String why() {
        boolean bySettings = evidence == Evidence.HELD_THE_SLOT
                || evidence == Evidence.OTHER_SLOT
                || evidence == Evidence.PINNED_TO_MISSING_INDEX
                || evidence == Evidence.FAILED_ON_MISSING_INDEX;
        String settings = holder == null || !bySettings
                ? ""
                : JobRules.choices(exposure, holder).stream()
                        .map(Choice::setting)
                        .collect(Collectors.joining(", ", " (", ")"));
        return Happenings.tell(exposure) + "; " + evidence.text() + settings;
    }
}
