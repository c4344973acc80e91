package io.gidwatch.hooks.kubernetes;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.gidwatch.hooks.scheduler.Objection;
import io.gidwatch.hooks.scheduler.SchedulerException;
import io.gidwatch.schemas.Reason;

/** Sends a Volcano job the command RestartJob, which uses up one of its retries. */
final class VolcanoCommand implements Lever {
    static final Resource COMMANDS = new Resource("bus.volcano.sh", "v1alpha1", "commands", "Command");

    private static final int DEFAULT_MAX_RETRY = 3;

    @Override
    public String aim(Api api, LiveGang live) throws Objection {
        String id = live.gang().id();
        if (!isRunning(live)) {
            throw new Objection(Reason.POD_GONE, "Volcano is already stopping or restarting job " + id + ".");
        }
        // Volcano counts the retry first, and fails a job whose count has reached its limit.
        if (retries(live) + 1 >= live.object().at("/spec/maxRetry").asInt(DEFAULT_MAX_RETRY)) {
            throw new Objection(
                    Reason.NOT_RECREATED,
                    "A restart would use up the maxRetry of job " + id + ", and so fail it. Tell its owner.");
        }
        return String.valueOf(retries(live));
    }

    @Override
    public boolean pull(Api api, LiveGang live, String target) throws SchedulerException {
        Ref job = live.root();
        ObjectNode reference = job.toJson().put("controller", true);
        ObjectNode command = Json.object()
                .put("apiVersion", COMMANDS.apiVersion())
                .put("kind", COMMANDS.kind())
                .put("action", "RestartJob");
        command.set("target", reference);
        command.putObject("metadata")
                .put("name", "gidwatch-" + job.uid() + "-" + target)
                .putArray("ownerReferences")
                .add(reference);
        api.create(COMMANDS, job.namespace(), command);
        return true;
    }

    @Override
    public boolean showsPull(Api api, LiveGang live, String target) {
        return !target.equals(String.valueOf(retries(live)));
    }

    private static boolean isRunning(LiveGang live) {
        return live.object().at("/status/state/phase").asText().equals("Running");
    }

    private static int retries(LiveGang live) {
        return live.object().at("/status/retryCount").asInt();
    }
}
