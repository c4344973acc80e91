package io.gidwatch.roce.check;

import static java.util.stream.Collectors.joining;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** What most of a group have in common. */
final class Vote<T> {
    private static final int MOST_SHOWN = 4;

    private final Map<T, Integer> counts = new LinkedHashMap<>();
    private final List<Map.Entry<T, Integer>> ranking;
    private final int total;

    Vote(List<T> ballots) {
        ballots.forEach(ballot -> counts.merge(ballot, 1, Integer::sum));
        total = ballots.size();
        ranking = counts.entrySet().stream()
                .sorted(Map.Entry.<T, Integer>comparingByValue().reversed())
                .limit(MOST_SHOWN)
                .toList();
    }

    boolean isUnanimous() {
        return counts.size() <= 1;
    }

    /** Empty in a tie. */
    Optional<T> winner() {
        boolean tie = ranking.size() > 1
                && ranking.get(0).getValue().equals(ranking.get(1).getValue());
        return tie ? Optional.empty() : ranking.stream().findFirst().map(Map.Entry::getKey);
    }

    /** For a sentence: {@code 7 of 8}. */
    String share(T ballot) {
        return counts.getOrDefault(ballot, 0) + " of " + total;
    }

    /** For a sentence: {@code index 3 on 2, index 5 on 2}. */
    String tally() {
        return ranking.stream()
                        .map(entry -> entry.getKey() + " on " + entry.getValue())
                        .collect(joining(", "))
                + (counts.size() > MOST_SHOWN ? ", and others" : "");
    }
}
