package io.gidwatch.server.simulation;

import io.gidwatch.hooks.scheduler.JobView;
import io.gidwatch.hooks.simulated.SimulatedScheduler;
import io.gidwatch.roce.Gid;
import io.gidwatch.roce.GidEntry;
import io.gidwatch.schemas.Attempt;
import io.gidwatch.schemas.AttemptKind;
import io.gidwatch.schemas.JobState;
import io.gidwatch.schemas.Reason;
import io.gidwatch.watcher.simulated.SimulatedProcess;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Runs each attempt as processes on its nodes' kernels, and knows the truth about its connections. */
final class Workload implements SimulatedScheduler.Listener {
    /** How a job uses the network. */
    enum Use {
        /** Index 3 of the compute port, as its environment says. */
        PINNED,
        /** The first routable v2 entry. */
        FIRST_ADDRESS,
        /** The same, by a setting that the watcher can see. */
        SEARCHING,
        /** The last one, by a setting that the watcher cannot see. */
        LAST_ADDRESS,
        /** Has the compute port open, but connects only through the other. */
        OTHER_PORT,
        NO_RDMA
    }

    /** What a job does once a connection has broken. */
    enum Reaction {
        HANGS,
        QUEUE_PAIRS_FAIL,
        FAILS,
        RECONNECTS
    }

    private record Plan(Use use, Reaction reaction) {}

    private static final class Run {
        final Map<Node, SimulatedProcess> processes = new LinkedHashMap<>();
        boolean couldNotConnect;
        boolean reacted;

        boolean isBroken() {
            return couldNotConnect || processes.values().stream().anyMatch(SimulatedProcess::everLostAConnection);
        }
    }

    /** How the attempts that start from now on show themselves on their nodes. */
    AttemptKind kind = AttemptKind.SLURM_JOB;

    boolean countsRestarts = true;

    /** A job that a requeued one submitted, and that in its first attempt shows that one's restart count. */
    String inheritor;

    private final World world;
    private final Map<String, Plan> plans = new LinkedHashMap<>();
    private final Map<String, Run> latest = new LinkedHashMap<>();

    Workload(World world) {
        this.world = world;
        world.scheduler.listen(this);
        world.time.every(1000, this::react);
    }

    String submit(Use use, Reaction reaction, Reason leaveAlone, List<Node> nodes) {
        String id = Integer.toString(plans.size() + 1);
        plans.put(id, new Plan(use, reaction));
        world.scheduler.submit(
                id, "train", "owner", nodes.stream().map(node -> node.name).toList(), leaveAlone);
        return id;
    }

    /** Makes a process that the caller started part of the job's running attempt. */
    void adopt(String id, Node node, SimulatedProcess process) {
        latest.get(id).processes.put(node, process);
    }

    /** Whether the job's latest attempt could not make a connection, or has lost one. */
    boolean isBroken(String id) {
        return latest.get(id).isBroken();
    }

    List<String> running() {
        return latest.keySet().stream()
                .filter(id -> world.scheduler.peekJob(id).state() == JobState.RUNNING)
                .toList();
    }

    /** Ends the jobs on a node. */
    void evict(Node node, JobState how) {
        running().stream()
                .filter(id -> latest.get(id).processes.containsKey(node))
                .forEach(id -> world.scheduler.end(id, how));
    }

    @Override
    public void started(JobView job) {
        Run run = new Run();
        latest.put(job.id(), run);
        Use use = plans.get(job.id()).use();
        Attempt attempt = Attempt.newBuilder()
                .setKind(kind)
                .setId(job.id())
                .setRestarts(
                        job.restarts() == 0 && job.id().equals(inheritor) ? 1 : countsRestarts ? job.restarts() : 0)
                .build();
        Map<String, String> settings = switch (use) {
            case PINNED -> Map.of("NCCL_IB_GID_INDEX", "3");
            case SEARCHING -> Map.of("NCCL_IB_ADDR_FAMILY", "AF_INET");
            case OTHER_PORT -> Map.of("NCCL_IB_HCA", Node.STORAGE);
            default -> Map.of();
        };
        for (String name : job.nodes()) {
            Node node = world.node(name);
            SimulatedProcess process = node.kernel.start("train", attempt, settings);
            run.processes.put(node, process);
            run.couldNotConnect |= !connect(node, process, use);
        }
    }

    private static boolean connect(Node node, SimulatedProcess process, Use use) {
        String device = use == Use.OTHER_PORT ? Node.STORAGE : Node.COMPUTE;
        if (use == Use.NO_RDMA || !node.has(device)) {
            return use == Use.NO_RDMA;
        }
        if (node.has(Node.COMPUTE)) {
            process.open(Node.COMPUTE);
        }
        List<GidEntry> usable = node.kernel.table(device).entries().stream()
                .filter(entry -> entry.version() == 2 && entry.gid().isRoutable())
                .toList();
        if (use == Use.PINNED) {
            // Its peers cannot reach it through any other GID that it may find there.
            return process.connect(device, 3)
                    && usable.stream()
                            .anyMatch(
                                    entry -> entry.index() == 3 && entry.gid().equals(Gid.parse(node.address(device))));
        }
        return !usable.isEmpty()
                && process.connect(
                        device,
                        usable.get(use == Use.LAST_ADDRESS ? usable.size() - 1 : 0)
                                .index());
    }

    @Override
    public void stopped(JobView job) {
        latest.get(job.id()).processes.values().forEach(SimulatedProcess::end);
    }

    private void react() {
        for (String id : running()) {
            Run run = latest.get(id);
            Plan plan = plans.get(id);
            if (run.reacted || !run.isBroken() || world.random.nextInt(3) > 0) {
                continue;
            }
            run.reacted = true;
            switch (run.couldNotConnect ? Reaction.FAILS : plan.reaction()) {
                case HANGS -> {}
                case QUEUE_PAIRS_FAIL -> run.processes.values().forEach(SimulatedProcess::failQueuePairs);
                case FAILS -> world.scheduler.end(id, JobState.FAILED);
                case RECONNECTS ->
                    run.processes.forEach((node, process) -> {
                        process.letGo();
                        connect(node, process, plan.use());
                    });
            }
        }
    }
}
