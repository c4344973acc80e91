package io.gidwatch.hooks.scheduler;

import java.time.Duration;
import java.util.List;
import java.util.Optional;

/** {@code scheduler: none}. It has no nodes and no jobs, so faults are reported and every action is withheld. */
public final class NoScheduler implements Scheduler {
    public static final String ADVICE = "No scheduler is configured. Set scheduler or hook, or act by hand.";

    @Override
    public String name() {
        return "none";
    }

    @Override
    public Duration pollPeriod() {
        return Duration.ofMinutes(1);
    }

    @Override
    public List<String> warnings() {
        return List.of();
    }

    @Override
    public List<JobView> jobs() {
        return List.of();
    }

    @Override
    public Optional<JobView> job(String id) {
        return Optional.empty();
    }

    @Override
    public List<NodeView> nodes() {
        return List.of();
    }

    @Override
    public List<NodeView> nodes(List<String> names) {
        return List.of();
    }

    @Override
    public void drain(String node, String reason) throws SchedulerException {
        throw SchedulerException.refused(ADVICE);
    }

    @Override
    public void release(String node) throws SchedulerException {
        throw SchedulerException.refused(ADVICE);
    }

    @Override
    public boolean requeue(JobView job, String reason) throws SchedulerException {
        throw SchedulerException.refused(ADVICE);
    }
}
