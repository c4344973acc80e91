package io.gidwatch.feed;

import io.gidwatch.schemas.Incident;
import io.gidwatch.schemas.IncidentState;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** The latest revision of each incident. One thread posts; any may read. */
public final class Board {
    /** As long as the topic keeps them, so that a restart changes nothing. */
    private static final Duration KEPT = Duration.ofDays(35);

    private static final Comparator<Incident> NEWEST_FIRST =
            Comparator.comparing(Incident::getOpenedAt).reversed().thenComparing(Incident::getId);

    private final Map<String, Incident> incidents = new ConcurrentHashMap<>();

    /** Posts a revision, and returns the one that it replaces. */
    public @Nullable Incident post(Incident incident) {
        return incidents.put(incident.getId(), incident);
    }

    public List<Incident> newestFirst() {
        return incidents.values().stream().sorted(NEWEST_FIRST).toList();
    }

    void prune(Instant now) {
        incidents
                .values()
                .removeIf(incident -> incident.getState() == IncidentState.RESOLVED
                        && incident.getUpdatedAt().plus(KEPT).isBefore(now));
    }
}
