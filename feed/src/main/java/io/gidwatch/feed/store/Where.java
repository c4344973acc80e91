package io.gidwatch.feed.store;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** The conditions of a query, with their values. */
public final class Where {
    private final StringJoiner conditions = new StringJoiner(" AND ", " WHERE ", " ").setEmptyValue(" ");
    private final List<Object> values = new ArrayList<>();

    public Where and(String condition, Object... parameters) {
        conditions.add("(" + condition + ")");
        Collections.addAll(values, parameters);
        return this;
    }

    /** Adds a condition with one parameter, unless that is null. */
    public Where andIf(String condition, @Nullable Object parameter) {
        return parameter == null ? this : and(condition, parameter);
    }

    /** Runs {@code select}, the conditions and {@code order}, for at most {@code limit} rows. */
    public <T> List<T> list(Sql sql, String select, String order, int limit, Sql.Row<T> reader) {
        List<Object> all = new ArrayList<>(values);
        all.add(limit);
        return sql.list(select + conditions + order + " LIMIT ?", reader, all.toArray());
    }
}
