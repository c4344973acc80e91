package io.gidwatch.schemas.kafka;

import io.gidwatch.schemas.Action;
import io.gidwatch.schemas.ClusterStatus;
import io.gidwatch.schemas.Command;
import io.gidwatch.schemas.Incident;
import io.gidwatch.schemas.Intent;
import io.gidwatch.schemas.Job;
import io.gidwatch.schemas.NodeEvent;
import io.gidwatch.schemas.Outcome;
import io.gidwatch.schemas.SchedulerHealth;
import io.gidwatch.schemas.SchedulerNode;
import java.util.List;
import java.util.function.Function;
import org.apache.avro.Schema;
import org.apache.avro.specific.SpecificRecord;

/**
 * A topic and the one type of record on it.
 *
 * @param suffix its name after the cluster's prefix
 * @param key what a record is keyed by
 */
public record Topic<T extends SpecificRecord>(String suffix, Schema schema, Function<T, String> key, Layout layout) {
    public static final Topic<NodeEvent> NODE_EVENTS =
            new Topic<>("node-events", NodeEvent.getClassSchema(), NodeEvent::getNode, Layout.PER_NODE);
    public static final Topic<Job> JOBS =
            new Topic<>("jobs", Job.getClassSchema(), job -> job.getId() + "#" + job.getRestarts(), Layout.LATEST);
    public static final Topic<SchedulerNode> SCHEDULER_NODES =
            new Topic<>("scheduler-nodes", SchedulerNode.getClassSchema(), SchedulerNode::getName, Layout.LATEST);
    public static final Topic<SchedulerHealth> SCHEDULER_HEALTH = new Topic<>(
            "scheduler-health", SchedulerHealth.getClassSchema(), SchedulerHealth::getCluster, Layout.LATEST);
    public static final Topic<Incident> INCIDENTS =
            new Topic<>("incidents", Incident.getClassSchema(), Incident::getId, Layout.LATEST);
    public static final Topic<Action> ACTIONS =
            new Topic<>("actions", Action.getClassSchema(), Action::getId, Layout.LOG);
    public static final Topic<Intent> INTENTS = new Topic<>(
            "intents", Intent.getClassSchema(), intent -> intent.getAction().getId(), Layout.LOG);
    public static final Topic<Outcome> OUTCOMES = new Topic<>(
            "outcomes", Outcome.getClassSchema(), outcome -> outcome.getAction().getId(), Layout.LOG);
    public static final Topic<Command> COMMANDS =
            new Topic<>("commands", Command.getClassSchema(), Command::getId, Layout.LOG);
    public static final Topic<ClusterStatus> STATUS =
            new Topic<>("status", ClusterStatus.getClassSchema(), ClusterStatus::getCluster, Layout.LATEST);

    public static final List<Topic<?>> ALL = List.of(
            NODE_EVENTS,
            JOBS,
            SCHEDULER_NODES,
            SCHEDULER_HEALTH,
            INCIDENTS,
            ACTIONS,
            INTENTS,
            OUTCOMES,
            COMMANDS,
            STATUS);
}
