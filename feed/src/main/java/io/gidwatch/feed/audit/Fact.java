package io.gidwatch.feed.audit;

import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What an entry of the trail says.
 *
 * @param at when it happened
 * @param text the same in a line, for people
 * @param record the same as JSON, whole
 */
public record Fact(
        Instant at,
        Kind kind,
        List<String> nodes,
        List<String> jobs,
        @Nullable String incidentId,
        @Nullable String fleetIncidentId,
        String text,
        String record) {

    /** One that belongs to no incident. The text of {@code record} is JSON. */
    public static Fact of(Instant at, Kind kind, List<String> nodes, String text, Object record) {
        return new Fact(at, kind, nodes, List.of(), null, null, text, record.toString());
    }
}
