package io.gidwatch.hooks.kubernetes;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.gidwatch.hooks.scheduler.Objection;
import io.gidwatch.hooks.scheduler.SchedulerException;
import io.gidwatch.schemas.Reason;
import java.util.Optional;

/**
 * Evicts the leader of a LeaderWorkerSet's group, which is how the set's own controller restarts one. The leader owns
 * the workers' StatefulSet, so a deletion in the foreground takes them first. Its own StatefulSet then makes it again.
 */
final class LeaderEviction implements Lever {
    @Override
    public String aim(Api api, LiveGang live) throws Objection {
        return leader(live)
                .orElseThrow(() -> new Objection(
                        Reason.POD_GONE, "The leader of job " + live.gang().id() + " is already being replaced."))
                .uid();
    }

    @Override
    public boolean pull(Api api, LiveGang live, String target) throws SchedulerException {
        Ref leader = leader(live).orElseThrow();
        ObjectNode eviction = Json.object().put("apiVersion", "policy/v1").put("kind", "Eviction");
        eviction.putObject("metadata").put("name", leader.name());
        eviction.putObject("deleteOptions")
                .put("propagationPolicy", "Foreground")
                .putObject("preconditions")
                .put("uid", target);
        return api.evict(leader, eviction).isPresent();
    }

    @Override
    public boolean showsPull(Api api, LiveGang live, String target) {
        return leader(live).filter(pod -> pod.uid().equals(target)).isEmpty();
    }

    private static Optional<Ref> leader(LiveGang live) {
        return live.gang().pods().stream()
                .filter(pod -> pod.lives() && pod.place() != null && pod.place().leads())
                .map(Pod::ref)
                .findFirst();
    }
}
