package io.gidwatch.hooks.kubernetes;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.gidwatch.hooks.scheduler.Objection;
import io.gidwatch.hooks.scheduler.SchedulerException;

/** One way to end all of a gang's pods and have them made again. {@link Restarts} takes it through its steps. */
interface Lever {
    static Lever of(Restart.Way way) {
        return switch (way) {
            case SUSPEND -> new Suspension();
            case KUEUE -> new KueueDeactivation();
            case EVICT_LEADER -> new LeaderEviction();
            case VOLCANO_COMMAND -> new VolcanoCommand();
        };
    }

    /** Only reads. Returns a word for what is to be pulled, which tells it from its successor. */
    default String aim(Api api, LiveGang live) throws Objection, SchedulerException {
        return "";
    }

    /** Adds the pull to the patch that records the restart, if it is a change to the same object. */
    default boolean pullWith(ObjectNode patch, LiveGang live) {
        return false;
    }

    /** Has the pods ended. Returns false if the target has changed, and nothing was done. */
    default boolean pull(Api api, LiveGang live, String target) throws SchedulerException {
        return true;
    }

    /** Only reads. Whether the cluster shows the effect of a pull that is not on record. */
    default boolean showsPull(Api api, LiveGang live, String target) throws SchedulerException {
        return false;
    }

    /** Lets new pods be made, unless someone else holds them back. It may add to the patch that ends the restart. */
    default Release release(Api api, LiveGang live, String target, ObjectNode patch) throws SchedulerException {
        return Release.DONE;
    }

    enum Release {
        DONE,
        TRY_AGAIN,
        HELD_BY_ANOTHER
    }

    /** Whether nobody but gidwatch has asked for the value that a field has. */
    static boolean isOursAlone(JsonNode object, String field) {
        return Json.managers(object, field).stream().allMatch(Api.MANAGER::equals);
    }
}
