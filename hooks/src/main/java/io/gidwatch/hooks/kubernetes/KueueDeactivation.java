package io.gidwatch.hooks.kubernetes;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.gidwatch.hooks.scheduler.Objection;
import io.gidwatch.hooks.scheduler.SchedulerException;
import io.gidwatch.schemas.Reason;
import java.util.List;
import java.util.Optional;

/**
 * Deactivates Kueue's Workload and reactivates it. Kueue then suspends the job and queues it again, whereas it would at
 * once undo a suspension that was not its own.
 */
final class KueueDeactivation implements Lever {
    static final String GROUP = "kueue.x-k8s.io";
    static final String PLURAL = "workloads";

    private static final String ACTIVE = "/spec/active";

    private record Workload(Resource resource, JsonNode object) {
        Ref ref() {
            return Ref.of(resource, object);
        }

        boolean isActive() {
            return object.at(ACTIVE).asBoolean(true);
        }

        boolean setActive(Api api, boolean active) throws SchedulerException {
            ObjectNode patch = Json.patchOf(object);
            Json.put(patch, ACTIVE, active);
            return api.patch(resource, ref(), patch).isPresent();
        }
    }

    @Override
    public String aim(Api api, LiveGang live) throws Objection, SchedulerException {
        List<Workload> unfinished = workloads(api, live).stream()
                .filter(workload ->
                        Json.condition(workload.object(), "Finished").isEmpty())
                .toList();
        String id = live.gang().id();
        if (unfinished.size() != 1) {
            throw new Objection(
                    Reason.SCHEDULER_REFUSED,
                    "Job %s is in a Kueue queue, but has %d Workloads and not one. Restart it yourself."
                            .formatted(id, unfinished.size()));
        }
        if (!unfinished.get(0).isActive()) {
            throw new Objection(Reason.POD_GONE, "Someone else has deactivated the Kueue Workload of job " + id + ".");
        }
        return unfinished.get(0).ref().uid();
    }

    @Override
    public boolean pull(Api api, LiveGang live, String target) throws SchedulerException {
        Workload workload = find(api, live, target).orElse(null);
        return workload != null && workload.isActive() && workload.setActive(api, false);
    }

    @Override
    public boolean showsPull(Api api, LiveGang live, String target) throws SchedulerException {
        return find(api, live, target)
                .filter(workload -> !workload.isActive()
                        && Json.managers(workload.object(), ACTIVE).contains(Api.MANAGER))
                .isPresent();
    }

    @Override
    public Release release(Api api, LiveGang live, String target, ObjectNode patch) throws SchedulerException {
        Workload workload = find(api, live, target).orElse(null);
        if (workload == null || workload.isActive()) {
            return Release.DONE;
        }
        if (!Lever.isOursAlone(workload.object(), ACTIVE)) {
            return Release.HELD_BY_ANOTHER;
        }
        return workload.setActive(api, true) ? Release.DONE : Release.TRY_AGAIN;
    }

    private static Optional<Workload> find(Api api, LiveGang live, String uid) throws SchedulerException {
        return workloads(api, live).stream()
                .filter(workload -> workload.ref().uid().equals(uid))
                .findFirst();
    }

    /** The fields used here are the same in v1beta1 and v1beta2. */
    private static List<Workload> workloads(Api api, LiveGang live) throws SchedulerException {
        Resource resource = new Resource(GROUP, api.preferredVersion(GROUP), PLURAL, "Workload");
        Ref job = live.root();
        return api.list(resource, job.namespace(), GROUP + "/job-uid=" + job.uid()).stream()
                .filter(object -> job.equals(Ref.controllerOf(object)))
                .map(object -> new Workload(resource, object))
                .toList();
    }
}
