package io.gidwatch.feed;

import io.gidwatch.schemas.Action;
import io.gidwatch.schemas.ActionKind;
import io.gidwatch.schemas.Command;
import io.gidwatch.schemas.CommandKind;
import io.gidwatch.schemas.DrainedBy;
import io.gidwatch.schemas.EventKind;
import io.gidwatch.schemas.FaultKind;
import io.gidwatch.schemas.Incident;
import io.gidwatch.schemas.IncidentFault;
import io.gidwatch.schemas.IncidentJob;
import io.gidwatch.schemas.Job;
import io.gidwatch.schemas.JobState;
import io.gidwatch.schemas.Mode;
import io.gidwatch.schemas.NetlinkEvent;
import io.gidwatch.schemas.NetlinkKind;
import io.gidwatch.schemas.NodeEvent;
import io.gidwatch.schemas.Outcome;
import io.gidwatch.schemas.OutcomeStatus;
import io.gidwatch.schemas.Phase;
import io.gidwatch.schemas.Port;
import io.gidwatch.schemas.PortName;
import io.gidwatch.schemas.Reason;
import io.gidwatch.schemas.Response;
import io.gidwatch.schemas.Role;
import io.gidwatch.schemas.SchedulerNode;
import io.gidwatch.schemas.Snapshot;
import io.gidwatch.schemas.Verdict;
import java.time.Instant;
import java.util.List;

/** Invented records. Times are seconds after {@link #START}, when every node booted. */
public final class Records {
    public static final Instant START = Instant.parse("2026-03-01T00:00:00Z");
    private static final PortName PORT = new PortName("1", "mlx5_0", 1);

    private Records() {}

    public static Instant at(long second) {
        return START.plusSeconds(second);
    }

    private static NodeEvent.Builder event(String node, long sequence, long second) {
        return NodeEvent.newBuilder()
                .setCluster("c")
                .setNode(node)
                .setBootId("boot")
                .setSequence(sequence)
                .setUptimeMillis(second * 1000)
                .setTime(at(second));
    }

    public static NodeEvent carrierLost(String node, long sequence, long second) {
        return event(node, sequence, second)
                .setKind(EventKind.NETLINK)
                .setNetlink(new NetlinkEvent(NetlinkKind.CARRIER_LOST, "eth2", 2, null, second * 1000))
                .build();
    }

    public static NodeEvent snapshot(String node, long second, long flaps) {
        Port port = Port.newBuilder()
                .setName(PORT)
                .setRole(Role.COMPUTE)
                .setUp(true)
                .setFlaps(flaps)
                .build();
        return event(node, 0, second)
                .setKind(EventKind.SNAPSHOT)
                .setSnapshot(Snapshot.newBuilder()
                        .setPhase(Phase.RUNNING)
                        .setPeriodMillis(30_000)
                        .setPorts(List.of(port))
                        .build())
                .build();
    }

    /** A moved GID that hit job 7. */
    public static Incident.Builder incident(String node, long second, String jobName) {
        return Incident.newBuilder()
                .setId(node + "-" + second)
                .setCluster("c")
                .setNode(node)
                .setRevision(1)
                .setSummary("it moved")
                .setOpenedAt(at(second))
                .setUpdatedAt(at(second))
                .setFaults(List.of(IncidentFault.newBuilder()
                        .setKind(FaultKind.GID_MOVED)
                        .setPort(PORT)
                        .setRole(Role.COMPUTE)
                        .setDetail("it moved")
                        .setResponse(Response.DRAIN)
                        .setOccurrence("1")
                        .setOpenedAt(at(second))
                        .build()))
                .setJobs(List.of(IncidentJob.newBuilder()
                        .setId("7")
                        .setName(jobName)
                        .setVerdict(Verdict.HIT)
                        .setEvidence("HELD_THE_SLOT")
                        .setWhy("it held it")
                        .setExposedAt(at(second))
                        .build()));
    }

    /** Of a requeue of job 7, which was done unless there is a reason. */
    public static Outcome outcome(String incident, String node, long second, Reason reason) {
        Action action = Action.newBuilder()
                .setId("requeue-7-" + second)
                .setCluster("c")
                .setKind(ActionKind.REQUEUE)
                .setMode(Mode.ACT)
                .setIncidentId(incident)
                .setNode(node)
                .setJobId("7")
                .setReason("gidwatch: it moved")
                .setIssuedAt(at(second))
                .setExpiresAt(at(second + 60))
                .build();
        return new Outcome(
                action, reason == null ? OutcomeStatus.DONE : OutcomeStatus.WITHHELD, reason, "", at(second));
    }

    public static Command command(CommandKind kind, String node, String reason, long second) {
        return new Command("at-" + second, "c", kind, List.of(node), null, reason, "op@head", at(second));
    }

    public static Job job(String id, int restarts, String name, long second) {
        return Job.newBuilder()
                .setCluster("c")
                .setId(id)
                .setRestarts(restarts)
                .setName(name)
                .setUser("ada")
                .setPartition("main")
                .setState(JobState.RUNNING)
                .setObservedAt(at(second))
                .build();
    }

    public static SchedulerNode schedulerNode(String name, String host, DrainedBy drainedBy) {
        return new SchedulerNode("c", name, host, List.of(), drainedBy, null, START);
    }
}
