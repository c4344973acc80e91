package io.gidwatch.hooks.slurm;

import com.google.common.base.Splitter;
import io.gidwatch.hooks.scheduler.SchedulerException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.stream.Collectors;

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

    Columns(List<String> names) {
        this.names = names;
    }

    /** The option that asks for the columns, each at its full width. */
    String option() {
        return names.stream().map(name -> name + ":" + mark).collect(Collectors.joining(",", "--Format=", ""));
    }

    /** Refuses output that is cut short or has anything between its rows, since a missing job would count as gone. */
    List<Row> parse(String output) throws SchedulerException {
        List<Row> rows = new ArrayList<>();
        // With a newline put in front, every row starts with one, and one is left over at the end.
        List<String> fields = Splitter.on(mark).splitToList("\n" + output);
        int last = fields.size() - 1;
        if (last % names.size() != 0 || !fields.get(last).equals("\n")) {
            throw unreadable();
        }
        for (int first = 0; first < last; first += names.size()) {
            if (fields.get(first).lastIndexOf('\n') != 0) {
                throw unreadable();
            }
            Map<String, String> row = new HashMap<>();
            for (int column = 0; column < names.size(); column++) {
                row.put(names.get(column), fields.get(first + column).substring(column == 0 ? 1 : 0));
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
