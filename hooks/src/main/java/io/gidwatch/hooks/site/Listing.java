package io.gidwatch.hooks.site;

import static com.google.common.base.Preconditions.checkArgument;

import com.fasterxml.jackson.core.JsonLocation;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.google.common.base.Ascii;
import com.google.common.base.CharMatcher;
import io.gidwatch.hooks.scheduler.JobView;
import io.gidwatch.hooks.scheduler.NodeView;
import io.gidwatch.hooks.scheduler.Scheduler;
import io.gidwatch.hooks.scheduler.SchedulerException;
import io.gidwatch.schemas.DrainedBy;
import io.gidwatch.schemas.JobState;
import io.gidwatch.schemas.Reason;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.format.DateTimeParseException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Reads a hook's lists of nodes and jobs. One bad entry fails the whole list: to skip it would say that its job is gone,
 * and to skip a misspelt field could requeue a job that forbids it.
 */
final class Listing {
    private static final JsonMapper JSON = JsonMapper.builder()
            .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
            .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
            .build();
    private static final List<String> NODE_FIELDS = List.of("name", "drained", "reason", "partitions");
    private static final List<String> JOB_FIELDS = List.of(
            "id", "restarts", "state", "nodes", "started_at", "ended_at", "may_requeue", "name", "user", "partition");
    private static final int LONGEST_TEXT = 1000;

    private Listing() {}

    static List<NodeView> nodes(String answer) throws SchedulerException {
        return read(answer, "nodes", NODE_FIELDS, Listing::node, NodeView::name);
    }

    static List<JobView> jobs(String answer) throws SchedulerException {
        return read(answer, "jobs", JOB_FIELDS, Listing::job, JobView::id);
    }

    private static <T> List<T> read(
            String answer, String what, List<String> fields, Function<JsonNode, T> reader, Function<T, String> name)
            throws SchedulerException {
        JsonNode entries;
        try {
            entries = JSON.readTree(CharMatcher.is('\uFEFF').trimLeadingFrom(answer))
                    .path(what);
        } catch (JsonProcessingException e) {
            JsonLocation at = e.getLocation();
            String where = at == null ? "" : " at line " + at.getLineNr() + ", column " + at.getColumnNr();
            throw unusable(what, "it is not valid JSON" + where);
        }
        if (!entries.isArray()) {
            throw unusable(what, "it must be {\"" + what + "\": [...]}");
        }
        List<T> views = new ArrayList<>();
        Set<String> names = new HashSet<>();
        for (JsonNode entry : entries) {
            try {
                checkArgument(entry.isObject(), "it must be an object");
                entry.fieldNames()
                        .forEachRemaining(field -> checkArgument(
                                fields.contains(field),
                                "'%s' is not one of %s",
                                Ascii.truncate(field, 40, "..."),
                                fields));
                T view = reader.apply(entry);
                checkArgument(names.add(name.apply(view)), "an earlier entry has the same %s", fields.get(0));
                views.add(view);
            } catch (IllegalArgumentException e) {
                throw unusable(what, "in entry " + (views.size() + 1) + ", " + e.getMessage());
            }
        }
        return views;
    }

    static SchedulerException unusable(String what, String why) {
        return SchedulerException.unreachable("The hook's list of " + what + " cannot be used: " + why + ".");
    }

    private static NodeView node(JsonNode node) {
        String name = name(node.path("name"), "name");
        String reason = remark(node, "reason");
        DrainedBy drainer = reason.startsWith(Scheduler.MARK) ? DrainedBy.GIDWATCH : DrainedBy.OTHER;
        return new NodeView(
                name,
                name,
                node.hasNonNull("partitions") ? names(node, "partitions") : List.of(),
                flag(node, "drained") ? drainer : DrainedBy.NOBODY,
                reason.isEmpty() ? null : reason);
    }

    private static JobView job(JsonNode job) {
        String id = name(job.path("id"), "id");
        JsonNode restarts = job.path("restarts");
        checkArgument(restarts.isInt() && restarts.intValue() >= 0, "restarts must be a whole number, from 0");
        JobState state = state(job);
        return new JobView(
                id,
                restarts.intValue(),
                state,
                List.of(id),
                remark(job, "name"),
                remark(job, "user"),
                remark(job, "partition"),
                state == JobState.RUNNING || job.hasNonNull("nodes") ? names(job, "nodes") : List.of(),
                job.hasNonNull("may_requeue") && !flag(job, "may_requeue") ? Reason.REQUEUE_DISABLED : null,
                job.hasNonNull("started_at") ? time(job, "started_at") : null,
                state == JobState.FAILED || job.hasNonNull("ended_at") ? time(job, "ended_at") : null);
    }

    private static @Nullable JobState state(JsonNode job) {
        return switch (Ascii.toLowerCase(job.path("state").asText())) {
            case "queued" -> null;
            case "running" -> JobState.RUNNING;
            case "ending" -> JobState.ENDING;
            case "failed" -> JobState.FAILED;
            case "completed" -> JobState.COMPLETED;
            case "cancelled" -> JobState.CANCELLED;
            default ->
                throw new IllegalArgumentException(
                        "state must be queued, running, ending, failed, completed or cancelled");
        };
    }

    private static Instant time(JsonNode entry, String field) {
        try {
            // Cut to what a record can hold, which also refuses a year that it cannot.
            return Instant.ofEpochMilli(
                    OffsetDateTime.parse(entry.path(field).asText()).toInstant().toEpochMilli());
        } catch (DateTimeParseException | ArithmeticException e) {
            throw new IllegalArgumentException(
                    field + " must be a time with its zone, such as 2026-03-01T12:00:00Z", e);
        }
    }

    private static boolean flag(JsonNode entry, String field) {
        checkArgument(entry.path(field).isBoolean(), "%s must be true or false", field);
        return entry.path(field).booleanValue();
    }

    private static List<String> names(JsonNode entry, String field) {
        checkArgument(entry.path(field).isArray(), "%s must be a list of names", field);
        return entry.path(field)
                .valueStream()
                .map(item -> name(item, "each of " + field))
                .distinct()
                .toList();
    }

    private static String name(JsonNode value, String field) {
        String name = value.isTextual() || value.isIntegralNumber() ? value.asText() : "";
        checkArgument(
                !name.isEmpty()
                        && name.length() <= 255
                        && CharMatcher.javaIsoControl().matchesNoneOf(name),
                "%s must be text of 1 to 255 characters, on one line",
                field);
        return name;
    }

    /** Text that may be left out. Jobs' owners choose some of it, so nothing in it can fail the list. */
    private static String remark(JsonNode entry, String field) {
        checkArgument(!entry.path(field).isContainerNode(), "%s must be text", field);
        String text = entry.hasNonNull(field) ? entry.path(field).asText() : "";
        return CharMatcher.javaIsoControl().replaceFrom(Ascii.truncate(text, LONGEST_TEXT, "..."), ' ');
    }
}
