package io.gidwatch.processor.cluster;

import io.gidwatch.processor.policy.Policy;
import io.gidwatch.schemas.Action;
import io.gidwatch.schemas.Job;
import io.gidwatch.schemas.Mode;
import io.gidwatch.schemas.state.JobRequeues;
import io.gidwatch.schemas.state.Step;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Every requeue, one step for each attempt however many nodes ask for it, and the budgets that they have used. A requeue
 * that is pending, or whose result is unknown, counts as made.
 */
final class RequeueLedger {
    /** How long after its last requeue a job's budget is remembered. */
    private static final Duration MEMORY = Duration.ofDays(35);

    private final Policy policy;
    private final Table<JobRequeues> byJob;
    private final Map<String, Step> lately = new HashMap<>();

    RequeueLedger(Policy policy, Storage storage) {
        this.policy = policy;
        this.byJob = new Table<>(storage, JobRequeues.getClassSchema());
        byJob.values().forEach(job -> job.getSteps().forEach(step -> lately.put(key(step), step)));
    }

    @Nullable
    Step get(String jobId, @Nullable Integer restarts) {
        return steps(jobId).stream()
                .filter(step -> Objects.equals(step.getAction().getRestarts(), restarts))
                .findFirst()
                .orElse(null);
    }

    void put(Step step) {
        String jobId = Objects.requireNonNull(step.getAction().getJobId());
        List<Step> steps = new ArrayList<>(steps(jobId));
        steps.removeIf(known -> key(known).equals(key(step)));
        steps.add(step);
        byJob.put(jobId, JobRequeues.newBuilder().setSteps(steps).build());
        lately.put(key(step), step);
    }

    /** Forgets the requeues of an earlier job that had this one's id. */
    void see(Job job) {
        List<Step> steps = steps(job.getId());
        if (job.getRestarts() == 0
                && !steps.isEmpty()
                && steps.stream()
                        .allMatch(
                                step -> Jobs.startedAfter(job, step.getAction().getIssuedAt()))) {
            byJob.remove(job.getId());
        }
    }

    /** The budget that a requeue of this attempt would overrun. Trying the same attempt again costs nothing more. */
    @Nullable
    Brake brake(Job job, Mode mode, Instant now) {
        long ofThisJob = steps(job.getId()).stream()
                .filter(step -> isSpent(step, mode) && !key(step).equals(Jobs.key(job)))
                .count();
        if (ofThisJob >= policy.maxRequeuesPerJob) {
            return Brake.jobBudget(policy.maxRequeuesPerJob);
        }
        int recent = recent(mode, now);
        Step own = lately.get(Jobs.key(job));
        int others = own != null && isSpent(own, mode) ? recent - 1 : recent;
        return others >= policy.maxRequeuesInTenMinutes ? Brake.requeueBudget(policy.maxRequeuesInTenMinutes) : null;
    }

    int recent(Mode mode, Instant now) {
        lately.values().removeIf(step -> {
            Instant actedAt = Steps.actedAt(step);
            return actedAt == null || !now.isBefore(actedAt.plus(Policy.REQUEUE_PERIOD));
        });
        return (int)
                lately.values().stream().filter(step -> isSpent(step, mode)).count();
    }

    void prune(Instant now) {
        byJob.removeIf(job -> job.getSteps().stream()
                .allMatch(step -> Steps.endedAt(step).plus(MEMORY).isBefore(now)));
    }

    private List<Step> steps(String jobId) {
        JobRequeues job = byJob.get(jobId);
        return job == null ? List.of() : job.getSteps();
    }

    private static boolean isSpent(Step step, Mode mode) {
        return step.getAction().getMode() == mode && Steps.actedAt(step) != null;
    }

    private static String key(Step step) {
        Action action = step.getAction();
        return Jobs.key(Objects.requireNonNull(action.getJobId()), action.getRestarts());
    }
}
