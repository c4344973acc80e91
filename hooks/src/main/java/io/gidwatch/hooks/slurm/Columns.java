package io.gidwatch.hooks.slurm;

import com.google.common.base.Splitter;
import io.gidwatch.hooks.scheduler.SchedulerException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;

/**
 * The columns of one squeue or sinfo query. Slurm prints names, comments and reasons as users typed them, newlines and
 * all, so any fixed separator could be forged. Here each field ends in a random mark that is used for one query only.
 */
final class Columns {
    /** One line of output. */
    record Row(Map<String, String> fields) {
        String get(String column) {
            return Objects.requireNonNull(fields.get(column), column);
        }
    }

    private final List<String> names;
    private final String mark =
            "~" + UUID.randomUUID().toString().replace("-", "").substring(16);
    private final String betweenFields = mark + "f";
    private final String afterRow = mark + "r";

    Columns(List<String> names) {
        this.names = names;
    }

    /** The option that asks for the columns, each at its full width. */
    String option() {
        return "--Format=" + String.join(":" + betweenFields + ",", names) + ":" + afterRow;
    }

    /** Refuses output that is cut short or has anything between its rows, since a missing job would count as gone. */
    List<Row> parse(String output) throws SchedulerException {
        List<String> lines = Splitter.on(afterRow + "\n").splitToList(output);
        if (!lines.get(lines.size() - 1).isEmpty()) {
            throw unreadable();
        }
        List<Row> rows = new ArrayList<>();
        for (String line : lines.subList(0, lines.size() - 1)) {
            List<String> fields = Splitter.on(betweenFields).splitToList(line);
            if (fields.size() != names.size() || fields.get(0).contains("\n")) {
                throw unreadable();
            }
            Map<String, String> row = new HashMap<>();
            for (int column = 0; column < names.size(); column++) {
                row.put(names.get(column), fields.get(column));
            }
            rows.add(new Row(row));
        }
        return rows;
    }

    private SchedulerException unreadable() {
        return SchedulerException.unreachable("Slurm did not print the columns " + String.join(", ", names)
                + ". gidwatch needs Slurm 22.05 or later, with no wrapper that adds to the output.");
    }
}
