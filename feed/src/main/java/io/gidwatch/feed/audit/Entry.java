package io.gidwatch.feed.audit;

import io.vertx.core.json.JsonObject;
import java.time.Instant;

/**
 * A fact in its place in the trail.
 *
 * @param id rises in the order in which the feed read them
 * @param receivedAt the broker's stamp
 */
public record Entry(long id, Instant receivedAt, Fact fact) {
    /** As JSON, on one line. */
    @Override
    public String toString() {
        String head = new JsonObject()
                .put("id", id)
                .put("at", fact.at().toString())
                .put("receivedAt", receivedAt.toString())
                .put("kind", fact.kind().name())
                .put("nodes", fact.nodes())
                .put("jobs", fact.jobs())
                .put("incidentId", fact.incidentId())
                .put("fleetIncidentId", fact.fleetIncidentId())
                .put("text", fact.text())
                .encode();
        return head.substring(0, head.length() - 1) + ",\"record\":" + fact.record() + "}";
    }
}
