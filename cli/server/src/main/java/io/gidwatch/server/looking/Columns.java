package io.gidwatch.server.looking;

import com.google.common.base.Strings;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Lines whose cells stand in columns. */
final class Columns {
    private final List<List<String>> rows = new ArrayList<>();

    Columns add(Object... cells) {
        rows.add(Stream.of(cells).map(String::valueOf).toList());
        return this;
    }

    List<String> lines() {
        Map<Integer, Integer> widths = new HashMap<>();
        rows.forEach(row -> IntStream.range(0, row.size())
                .forEach(i -> widths.merge(i, row.get(i).length(), Math::max)));
        return rows.stream()
                .map(row -> IntStream.range(0, row.size())
                        .mapToObj(i -> Strings.padEnd(row.get(i), widths.getOrDefault(i, 0), ' '))
                        .collect(Collectors.joining("  "))
                        .stripTrailing())
                .toList();
    }
}
