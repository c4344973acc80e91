package io.gidwatch.feed.store;

import io.gidwatch.schemas.Job;
import io.gidwatch.schemas.JobState;
import io.gidwatch.schemas.kafka.Codec;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The latest that the scheduler said of each attempt. */
public record Jobs(Sql sql) {
    /** A job that was in no incident is kept only long enough to look up that it was not. */
    private static final Duration BYSTANDERS_KEPT = Duration.ofDays(7);

    private static final String IN_AN_INCIDENT = "EXISTS (SELECT 1 FROM incident_jobs WHERE job = jobs.id)";

    /** Whatever is null matches all. */
    public record Filter(
            @Nullable String user,
            @Nullable JobState state,
            @Nullable Boolean inIncident,
            @Nullable String text) {}

    public void put(Job job) {
        sql.update(
                """
                INSERT INTO jobs (id, restarts, name, user, state, observed_at, avro) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)
                ON CONFLICT DO UPDATE SET name = ?3, user = ?4, state = ?5, observed_at = ?6, avro = ?7
                WHERE observed_at <= ?6""",
                job.getId(),
                job.getRestarts(),
                job.getName(),
                job.getUser(),
                job.getState().name(),
                job.getObservedAt(),
                Codec.encode(job));
    }

    /** Oldest first. */
    public List<Job> attempts(String id) {
        return sql.list("SELECT avro FROM jobs WHERE id = ? ORDER BY restarts", reader(), id);
    }

    /** Those first seen last come first. */
    public Page<Job> find(Filter filter, @Nullable Place after, int limit) {
        return Page.of(
                new Where()
                        .andIf("user = ?", filter.user())
                        .andIf("state = ?", filter.state())
                        .andIf(IN_AN_INCIDENT + " = ?", filter.inIncident())
                        .andIf("instr(lower(concat_ws(' ', id, name, user)), lower(?))", filter.text())
                        .andIf("place < ?", after == null ? null : after.number())
                        .list(
                                sql,
                                "SELECT place, avro FROM jobs",
                                "ORDER BY place DESC",
                                limit + 1,
                                row -> Map.entry(new Place(row.getLong(1), ""), reader().read(row))),
                limit);
    }

    /** A job goes once its incidents have. */
    public void expire(Instant now) {
        sql.update("DELETE FROM jobs WHERE observed_at < ? AND NOT " + IN_AN_INCIDENT, now.minus(BYSTANDERS_KEPT));
    }

    private Sql.Row<Job> reader() {
        return sql.avro(Job.class, Job.getClassSchema());
    }
}
