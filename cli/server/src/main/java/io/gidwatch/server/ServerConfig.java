package io.gidwatch.server;

import io.gidwatch.hooks.scheduler.NoScheduler;
import io.gidwatch.hooks.scheduler.Scheduler;
import io.gidwatch.hooks.slurm.Slurm;
import io.gidwatch.hooks.slurm.SlurmSettings;
import io.gidwatch.node.NodeConfig;
import io.gidwatch.processor.policy.Policy;
import io.gidwatch.processor.policy.Scope;
import io.gidwatch.schemas.Mode;

/** The whole configuration. docs/configuration.md describes each key. */
public final class ServerConfig extends NodeConfig {
    /** The schedulers that the hooks can work with. */
    public enum SchedulerKind {
        SLURM,
        NONE
    }

    public Mode mode = Mode.OBSERVE;
    public SchedulerKind scheduler = SchedulerKind.NONE;
    public Policy policy = new Policy();
    public Scope act = new Scope();
    public SlurmSettings slurm = new SlurmSettings();

    @Override
    public void validate() {
        super.validate();
        policy.validate();
        act.validate();
        slurm.validate();
    }

    public Scheduler newScheduler() {
        return switch (scheduler) {
            case SLURM -> new Slurm(slurm);
            case NONE -> new NoScheduler();
        };
    }
}
