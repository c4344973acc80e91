package io.gidwatch.processor.policy;

import io.gidwatch.roce.Choice;
import io.gidwatch.schemas.Exposure;
import io.gidwatch.schemas.GidFate;
import io.gidwatch.schemas.Holder;
import io.gidwatch.schemas.HolderState;
import io.gidwatch.schemas.PortName;
import io.gidwatch.schemas.Role;
import io.gidwatch.schemas.Verdict;
import java.util.List;
import java.util.Objects;

/**
 * The table "Jobs" of docs/decisions.md: did this holder lose its connections? Jobs are judged on what happened to the
 * slot that they held and never on the baseline, since a move back to the baseline kills whoever held the other slot.
 */
public final class JobRules {
    /**
     * What is known of a holder beyond the exposure.
     *
     * @param attemptKnown whether the scheduler has its attempt on this node
     * @param endedBefore whether that attempt had ended before the exposure
     * @param failedSoon whether that attempt failed within the failure window
     * @param errorsCount whether its queue pairs' errors came within that window; later ones have their own causes
     */
    public record Circumstances(boolean attemptKnown, boolean endedBefore, boolean failedSoon, boolean errorsCount) {}

    private JobRules() {}

    public static Evidence judge(Exposure exposure, Holder holder, Circumstances known) {
        if (known.endedBefore()) {
            return Evidence.ENDED_BEFORE;
        }
        Evidence seen = byKind(exposure, holder, known);
        if (seen.verdict() == Verdict.NOT_HIT || seen == Evidence.NOT_YET_KNOWN) {
            return seen;
        }
        if (!known.attemptKnown()) {
            return Evidence.UNKNOWN_ATTEMPT;
        }
        if (holder.getReconnected() && !known.failedSoon()) {
            return Evidence.RECONNECTED;
        }
        if (seen.verdict() == Verdict.POSSIBLY_HIT) {
            return holder.getQueuePairFailed() && known.errorsCount() ? Evidence.QUEUE_PAIRS_FAILED : seen;
        }
        // A process that was gone before the watcher looked may simply have finished.
        return holder.getSeenAtExposure() || known.failedSoon() ? seen : Evidence.ENDED_AROUND_THEN;
    }

    /** The evidence against any job on the node when the watcher could not see who held the port. */
    public static Evidence judgeUnseen(Exposure exposure) {
        return exposure.getFate() == GidFate.PENDING ? Evidence.NOT_YET_KNOWN : Evidence.PROCESSES_NOT_VISIBLE;
    }

    /**
     * Whether the evidence calls for a requeue, brakes aside.
     *
     * @param recent whether the failure window is still open. A job that was possibly hit and outlives it was not
     */
    public static boolean callsForRequeue(
            Evidence evidence, Role role, boolean failedSoon, boolean recent, Policy policy) {
        if (role != Role.COMPUTE || evidence == Evidence.NOT_YET_KNOWN || evidence == Evidence.UNKNOWN_ATTEMPT) {
            return false;
        }
        return switch (evidence.verdict()) {
            case HIT -> true;
            case NOT_HIT -> false;
            case POSSIBLY_HIT ->
                switch (policy.possiblyHit) {
                    case REPORT -> false;
                    case REQUEUE -> failedSoon || (recent && evidence != Evidence.RECONNECTED);
                    case REQUEUE_IF_FAILED -> failedSoon;
                };
        };
    }

    private static Evidence byKind(Exposure exposure, Holder holder, Circumstances known) {
        PortName port = exposure.getPort();
        boolean connected = holder.getQueuePairs() > 0;
        String device = Objects.requireNonNullElse(holder.getVirtualFunction(), port.getDevice());
        if (!connected && Choice.leavesOut(holder.getSettings(), device, port.getNumber())) {
            return Evidence.NO_USE_OF_PORT;
        }
        return switch (exposure.getKind()) {
            case GID_LEFT -> gidLeft(exposure, holder);
            case PORT_DOWN -> connected ? Evidence.PORT_WENT_DOWN : Evidence.ONLY_OPEN;
            case DEVICE_GONE -> connected ? Evidence.DEVICE_GONE : Evidence.ONLY_OPEN;
            case OPENED_IN_FAULT -> openedInFault(exposure, holder, known);
            case UNKNOWN -> Evidence.NOT_YET_KNOWN;
        };
    }

    private static Evidence gidLeft(Exposure exposure, Holder holder) {
        int index = Objects.requireNonNullElse(exposure.getIndex(), -1);
        if (holder.getOutlivedRefill() || (exposure.getSlotRefilled() && holder.getState() == HolderState.HOLDING)) {
            return Evidence.SLOT_REFILLED;
        }
        List<Choice> choices = choices(exposure, holder);
        if (!choices.isEmpty() && choices.stream().noneMatch(choice -> choice.index() == index)) {
            return Evidence.OTHER_SLOT;
        }
        Reach reach = Reach.of(exposure, holder);
        boolean foreign = reach.table().at(index).isEmpty();
        if (choices.isEmpty() && foreign && reach.ofPod()) {
            return Evidence.OTHER_NAMESPACE;
        }
        GidFate fate = Objects.requireNonNullElse(exposure.getFate(), GidFate.PENDING);
        if (fate == GidFate.PENDING) {
            return Evidence.NOT_YET_KNOWN;
        }
        if (holder.getQueuePairs() == 0) {
            return Evidence.ONLY_OPEN;
        }
        if (fate == GidFate.RETURNED) {
            return Evidence.BRIEF_LOSS;
        }
        if (Reach.mayBeAnotherPods(exposure, holder, index)) {
            return Evidence.SLOT_UNKNOWN;
        }
        if (choices.isEmpty()) {
            Evidence sole = reach.ofPod() ? Evidence.HELD_POD_ADDRESS : Evidence.HELD_ONLY_ADDRESS;
            return reach.table().holdsOnlyRoutableAddress(index) ? sole : Evidence.SLOT_UNKNOWN;
        }
        // When two libraries are set to different slots, nothing says which of them the process runs.
        return choices.stream().allMatch(choice -> choice.index() == index)
                ? Evidence.HELD_THE_SLOT
                : Evidence.SLOT_UNKNOWN;
    }

    private static Evidence openedInFault(Exposure exposure, Holder holder, Circumstances known) {
        int index = Objects.requireNonNullElse(exposure.getIndex(), -1);
        if (choices(exposure, holder).stream().noneMatch(choice -> choice.pinned() && choice.index() == index)) {
            return Evidence.STARTED_AFTER;
        }
        return known.failedSoon() ? Evidence.FAILED_ON_MISSING_INDEX : Evidence.PINNED_TO_MISSING_INDEX;
    }

    /** The indexes that the holder's settings select. */
    public static List<Choice> choices(Exposure exposure, Holder holder) {
        PortName port = exposure.getPort();
        return Choice.of(
                holder.getSettings(),
                port.getDevice(),
                port.getNumber(),
                Reach.of(exposure, holder).table());
    }
}
