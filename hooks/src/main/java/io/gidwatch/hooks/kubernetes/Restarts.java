package io.gidwatch.hooks.kubernetes;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.gidwatch.hooks.kubernetes.Restart.Progress;
import io.gidwatch.hooks.kubernetes.Restart.Way;
import io.gidwatch.hooks.scheduler.Objection;
import io.gidwatch.hooks.scheduler.SchedulerException;
import io.gidwatch.schemas.Reason;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Objects;

/**
 * Restarts gangs, in steps of which none waits.
 *
 * <ol>
 *   <li>One patch raises the count in the workload's {@link Restart} record and notes that a restart is under way.
 *   <li>The {@link Lever} is pulled: in that same patch, if it is a suspension.
 *   <li>Once the old pods have ended, or are stuck, the lever is released and the note removed.
 * </ol>
 *
 * <p>Each step follows from the objects as they were just read, and is refused if they have changed since. So any server
 * can take the next one after a crash, and two that try at once take it once.
 */
final class Restarts {
    private final Api api;
    private final Events events;
    private final Duration stuckAfter;

    Restarts(Api api, Events events, Duration stuckAfter) {
        this.api = api;
        this.events = events;
        this.stuckAfter = stuckAfter;
    }

    /**
     * Only reads. Returns the restart that could begin now.
     *
     * @param faulty the nodes on which the gang must not start again
     */
    Progress plan(LiveGang live, List<String> faulty) throws Objection, SchedulerException {
        Gang gang = live.gang();
        if (!gang.restart().readable()) {
            throw new Objection(
                    Reason.SCHEDULER_REFUSED,
                    "This release cannot read the annotation %s of job %s. Upgrade gidwatch, or restart the job yourself."
                            .formatted(Restart.annotation(gang.group()), gang.id()));
        }
        for (JsonNode pod : live.pods()) {
            String node = pod.at("/spec/nodeName").asText();
            if (faulty.contains(node) && Node.admitsDespiteDrain(pod)) {
                throw new Objection(
                        Reason.NOT_DRAINED,
                        "Job %s tolerates the taint %s, so it could start again on %s. Tell its owner."
                                .formatted(gang.id(), Node.TAINT, node));
            }
        }
        Way way = switch (live.kind()) {
            case JOB, JOBSET, PYTORCHJOB, MPIJOB ->
                Objects.requireNonNull(gang.owner()).queued() ? Way.KUEUE : Way.SUSPEND;
            case LEADERWORKERSET -> Way.EVICT_LEADER;
            case VOLCANO -> Way.VOLCANO_COMMAND;
        };
        String target = Lever.of(way).aim(api, live);
        checkBudgets(live);
        return new Progress(way, target, false, Instant.now());
    }

    /** Returns false if the workload has changed since it was read, and nothing was done. */
    boolean begin(LiveGang live, Progress plan, String reason) throws SchedulerException {
        Lever lever = Lever.of(plan.way());
        // A missing right must show now, before the restart is counted.
        if (!lever.pull(api.rehearsal(), live, plan.target())) {
            return false;
        }
        ObjectNode patch = Json.patchOf(live.object());
        Progress progress = lever.pullWith(patch, live) ? pulled(plan) : plan;
        Gang gang = live.gang();
        if (!write(live, patch, new Restart(gang.restart().count() + 1, gang.newestPodAt(), progress, true))) {
            return false;
        }
        events.warning(live.root(), "GidwatchRestarting", about(gang, reason));
        return true;
    }

    /** Whether {@link #advance} may have a step to take. */
    boolean isDue(Gang gang) {
        Progress progress = gang.restart().progress();
        return progress != null && (!progress.pulled() || !gang.waits(progress, stuckAfter, Instant.now()));
    }

    /** Takes the next step of the gang's restart, if there is one. */
    void advance(LiveGang live) throws Objection, SchedulerException {
        Gang gang = live.gang();
        Progress progress = gang.restart().progress();
        if (progress == null || !isDue(gang)) {
            return;
        }
        // A pull may come late, after a crash. It must not end pods that were made in the meantime.
        if (progress.pulled()
                || gang.lingering().isEmpty()
                || !gang.pods().stream().allMatch(gang::isOld)) {
            finish(live, progress);
            return;
        }
        checkBudgets(live);
        if (Lever.of(progress.way()).pull(api, live, progress.target())) {
            write(live, Json.patchOf(live.object()), gang.restart().with(pulled(progress)));
        }
    }

    private void checkBudgets(LiveGang live) throws Objection, SchedulerException {
        Budgets.check(api.list(Resource.BUDGETS, live.root().namespace(), ""), live.pods());
    }

    private void finish(LiveGang live, Progress progress) throws SchedulerException {
        Gang gang = live.gang();
        ObjectNode patch = Json.patchOf(live.object());
        Lever.Release release = Lever.of(progress.way()).release(api, live, progress.target(), patch);
        if (release == Lever.Release.TRY_AGAIN
                || !write(live, patch, gang.restart().with(null))) {
            return;
        }
        List<Pod> left = gang.lingering();
        if (release == Lever.Release.HELD_BY_ANOTHER) {
            String message = "Someone else has suspended it too, so gidwatch does not resume it.";
            events.warning(live.root(), "GidwatchLeftSuspended", about(gang, message));
        } else if (left.isEmpty()) {
            events.normal(live.root(), "GidwatchRestarted", about(gang, "The old pods have ended."));
        } else {
            String message = "gidwatch no longer waits for %d old pods to end, such as %s."
                    .formatted(left.size(), left.get(0).ref().name());
            events.warning(live.root(), "GidwatchStoppedWaiting", about(gang, message));
        }
    }

    private boolean write(LiveGang live, ObjectNode patch, Restart restart) throws SchedulerException {
        patch.withObject("/metadata/annotations")
                .put(Restart.annotation(live.gang().group()), restart.write(live.root()));
        return api.patch(live.kind().resource, live.root(), patch).isPresent();
    }

    private static Progress pulled(Progress progress) {
        return new Progress(progress.way(), progress.target(), true, Instant.now());
    }

    private static String about(Gang gang, String message) {
        return gang.group().isEmpty() ? message : "Group " + gang.group() + ": " + message;
    }
}
