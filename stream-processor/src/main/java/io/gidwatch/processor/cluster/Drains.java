package io.gidwatch.processor.cluster;

import com.google.common.collect.HashMultimap;
import com.google.common.collect.SetMultimap;
import io.gidwatch.processor.policy.NodeRules;
import io.gidwatch.processor.policy.Policy;
import io.gidwatch.schemas.Action;
import io.gidwatch.schemas.ActionKind;
import io.gidwatch.schemas.DrainedBy;
import io.gidwatch.schemas.Incident;
import io.gidwatch.schemas.IncidentFault;
import io.gidwatch.schemas.Mode;
import io.gidwatch.schemas.Outcome;
import io.gidwatch.schemas.OutcomeStatus;
import io.gidwatch.schemas.Phase;
import io.gidwatch.schemas.Reason;
import io.gidwatch.schemas.Response;
import io.gidwatch.schemas.SchedulerNode;
import io.gidwatch.schemas.state.NodeReport;
import io.gidwatch.schemas.state.NodeState;
import io.gidwatch.schemas.state.Step;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Drains faulty nodes and releases healed ones.
 *
 * <p>A node is <em>claimed</em> from the moment its drain is sent until the scheduler is known not to hold that drain.
 * The budget counts claims, so a drain whose result is unknown cannot overrun it, and only a claimed node is released,
 * so nobody else's drain is. Claims made while observing are counted apart and never stand in for real ones.
 */
final class Drains {
    private final Policy policy;
    private final Nodes nodes;
    private final Modes modes;
    private final Steering steering;
    private final Steps steps;
    private final SetMultimap<Mode, String> claims = HashMultimap.create();

    Drains(Policy policy, Nodes nodes, Modes modes, Steering steering, Steps steps) {
        this.policy = policy;
        this.nodes = nodes;
        this.modes = modes;
        this.steering = steering;
        this.steps = steps;
        nodes.all().forEach(node -> claim(node, node.getClaim()));
    }

    int claimed(Mode mode) {
        return claims.get(mode).size();
    }

    int budget() {
        return policy.drainBudget(nodes.all().size());
    }

    static List<IncidentFault> drainingFaults(NodeState node) {
        Incident incident = node.getIncident();
        return incident == null
                ? List.of()
                : incident.getFaults().stream().filter(NodeRules::needsDrain).toList();
    }

    /** Whether new jobs stay off the node or, for an action that is only recorded, would. */
    boolean isUnschedulable(NodeState node, Mode mode) {
        Step step = node.getStep();
        boolean observed = node.getClaim() == Mode.OBSERVE
                && step != null
                && step.getAction().getKind() == ActionKind.DRAIN
                && Steps.succeeded(step);
        return nodes.drainedBy(node) != DrainedBy.NOBODY || (mode == Mode.OBSERVE && observed);
    }

    /** Whether the node is where it should be, so that only a new record can call for another step. */
    boolean isAtRest(NodeState node, Incident incident, Instant now) {
        Step step = node.getStep();
        return (step == null || !Steps.isPending(step, now))
                && (drainingFaults(node).isEmpty()
                        ? node.getClaim() == null || !isHealed(node.getReport(), incident)
                        : isOurs(node));
    }

    /** Takes the next step for the node, if there is one, and returns what keeps it from where it should be. */
    @Nullable
    String review(NodeState node, Incident incident, boolean fresh, Instant now) {
        List<IncidentFault> faults = drainingFaults(node);
        Optional<Brake> pause = pauseOf(node, now);
        Step step = node.getStep();
        if (step != null) {
            Steps.note(incident, step);
            if (Steps.isPending(step, now)) {
                if (pause.isPresent() || faults.isEmpty() == (step.getAction().getKind() == ActionKind.DRAIN)) {
                    steps.withdraw(step, now);
                }
                return Steps.trouble(step);
            }
        }
        reconcile(node, faults);

        Mode mode = modes.of(node);
        boolean toDrain = !faults.isEmpty() && !isOurs(node);
        boolean toRelease = faults.isEmpty()
                && node.getClaim() != null
                && !isRebooting(node)
                && isHealed(node.getReport(), incident);
        if (fresh && toDrain) {
            Brake brake = pause.orElse(drainBrake(node, faults, mode));
            Step drain = take(node, incident, ActionKind.DRAIN, faults.get(0).getDetail(), brake, now);
            if (Steps.isPending(drain, now)) {
                claim(node, mode);
            }
        } else if (fresh && toRelease) {
            Brake brake = pause.orElse(node.getClaim() != mode ? Brake.REAL_DRAIN_WHILE_OBSERVING : null);
            Step release = take(node, incident, ActionKind.RELEASE, "its faults have stayed clear", brake, now);
            if (Steps.isPending(release, now)) {
                node.setDrained(false);
            }
        }
        step = node.getStep();
        boolean intended = pause.isPresent() || nodes.drainedBy(node) == DrainedBy.OTHER;
        return step == null || intended || !(toDrain || toRelease) ? null : Steps.trouble(step);
    }

    private @Nullable Brake drainBrake(NodeState node, List<IncidentFault> faults, Mode mode) {
        if (nodes.drainedBy(node) == DrainedBy.OTHER) {
            return Brake.DRAINED_BY_OTHER;
        }
        if (node.getOverruled().containsAll(occurrences(faults))) {
            return Brake.RELEASED_BY_OPERATOR;
        }
        return node.getClaim() != mode && claimed(mode) >= budget() ? Brake.drainBudget(budget()) : null;
    }

    /** Whether a snapshot shows every draining fault clear for long enough. */
    private boolean isHealed(NodeReport report, Incident incident) {
        return report.getSnapshot().getPhase() == Phase.RUNNING
                && !report.getSilent()
                && !report.getAt().isBefore(incident.getOpenedAt().plus(policy.releaseAfter))
                && incident.getFaults().stream()
                        .filter(fault -> fault.getResponse() == Response.DRAIN)
                        .allMatch(fault -> NodeRules.isOver(fault, report.getAt(), policy));
    }

    boolean isOurs(NodeState node) {
        return node.getClaim() == Mode.OBSERVE
                ? isUnschedulable(node, Mode.OBSERVE)
                : (nodes.drainedBy(node) == DrainedBy.GIDWATCH && currentView(node) != null) || isRebooting(node);
    }

    /** Whether our reboot has taken over our drain. Slurm ends that drain itself, and until then the claim stands. */
    boolean isRebooting(NodeState node) {
        Step reboot = node.getReboot();
        SchedulerNode view = nodes.view(node);
        Instant askedAt = reboot == null || reboot.getAction().getMode() != Mode.ACT ? null : Steps.actedAt(reboot);
        return askedAt != null
                && view != null
                && (isLeftOutOfService(node)
                        || (view.getDrainedBy() == DrainedBy.GIDWATCH
                                && !view.getObservedAt().isAfter(askedAt)));
    }

    /** Down or rebooting under our reason, as after a reboot that Slurm did not expect. Nobody else would own it. */
    boolean isLeftOutOfService(NodeState node) {
        SchedulerNode view = nodes.view(node);
        return view != null
                && view.getDrainedBy() == DrainedBy.OTHER
                && String.valueOf(view.getReason()).startsWith("gidwatch:");
    }

    Optional<Brake> pauseOf(NodeState node, Instant now) {
        return steering.pauseOf(List.of(Nodes.name(node), nodes.schedulerName(node)), now)
                .map(Brake::paused);
    }

    /** The scheduler's view of the node, unless a call that may have changed it came later. */
    private @Nullable SchedulerNode currentView(NodeState node) {
        SchedulerNode view = nodes.view(node);
        Step step = node.getStep();
        Instant actedAt = step == null || step.getAction().getMode() == Mode.OBSERVE ? null : Steps.actedAt(step);
        return view == null || (actedAt != null && view.getObservedAt().isBefore(actedAt)) ? null : view;
    }

    private Step take(
            NodeState node, Incident incident, ActionKind kind, String why, @Nullable Brake brake, Instant now) {
        Action.Builder draft = Action.newBuilder()
                .setKind(kind)
                .setMode(modes.of(node))
                .setIncidentId(incident.getId())
                .setNode(nodes.schedulerName(node))
                .setReason(why);
        Step step = steps.next(node.getStep(), incident.getId(), draft, brake, now);
        node.setStep(step);
        Steps.note(incident, step);
        return step;
    }

    /** Brings the claim into line with the scheduler, once that has spoken since our last call. */
    private void reconcile(NodeState node, List<IncidentFault> faults) {
        if (node.getClaim() == Mode.OBSERVE && modes.of(node) == Mode.ACT) {
            claim(node, null);
        }
        SchedulerNode view = currentView(node);
        if (view == null || isRebooting(node)) {
            return;
        }
        if (view.getDrainedBy() == DrainedBy.GIDWATCH) {
            claim(node, Mode.ACT);
            node.setDrained(true);
            return;
        }
        if (node.getClaim() == Mode.ACT) {
            claim(node, null);
        }
        if (view.getDrainedBy() == DrainedBy.NOBODY && node.getDrained()) {
            node.setDrained(false);
            node.setOverruled(occurrences(faults));
        }
    }

    void onOutcome(NodeState node, Outcome outcome) {
        Step step = node.getStep();
        if (step == null || !Steps.awaits(step, outcome)) {
            return;
        }
        step.setOutcome(outcome);
        boolean drain = outcome.getAction().getKind() == ActionKind.DRAIN;
        Reason reason = outcome.getReason();
        if (outcome.getStatus() == OutcomeStatus.DONE) {
            nodes.update(outcome, drain ? DrainedBy.GIDWATCH : DrainedBy.NOBODY);
            node.setDrained(drain);
        } else if (reason == Reason.DRAINED_BY_OTHER || reason == Reason.NOT_DRAINED) {
            nodes.update(outcome, reason == Reason.NOT_DRAINED ? DrainedBy.NOBODY : DrainedBy.OTHER);
        }
        boolean nothingThere = reason == Reason.UNKNOWN_NODE || reason == Reason.NO_SCHEDULER;
        if (nothingThere || (drain ? Steps.actedAt(step) == null : Steps.succeeded(step))) {
            claim(node, null);
        }
    }

    void claim(NodeState node, @Nullable Mode claim) {
        for (Mode mode : Mode.values()) {
            claims.remove(mode, Nodes.name(node));
        }
        if (claim != null) {
            claims.put(claim, Nodes.name(node));
        }
        node.setClaim(claim);
    }

    private static List<String> occurrences(List<IncidentFault> faults) {
        return faults.stream().map(IncidentFault::getOccurrence).toList();
    }
}
