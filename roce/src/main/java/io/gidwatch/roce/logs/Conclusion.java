package io.gidwatch.roce.logs;

import io.gidwatch.roce.logs.Diagnosis.Suspect;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** What one rule concludes, and from which messages. */
record Conclusion(Cause cause, String summary, List<Suspect> suspects, List<Sighting> deciding, List<String> advice) {
    /** The ports that logged the messages, the one with most messages first. */
    static List<Suspect> loggers(List<Sighting> sightings) {
        Map<Suspect, Long> counts = new LinkedHashMap<>();
        for (Sighting sighting : sightings) {
            counts.merge(new Suspect(sighting.host(), sighting.device(), ""), sighting.count(), Long::sum);
        }
        return counts.keySet().stream()
                .filter(suspect -> !suspect.toString().isEmpty())
                .sorted(Comparator.comparing(suspect -> -counts.getOrDefault(suspect, 0L)))
                .toList();
    }

    /** {@code " on n1 mlx5_0 and 3 more"}, or nothing. */
    static String on(List<Suspect> suspects) {
        return suspects.isEmpty()
                ? ""
                : " on " + suspects.get(0) + (suspects.size() > 1 ? " and " + (suspects.size() - 1) + " more" : "");
    }

    static <T> List<T> both(List<T> first, List<T> second) {
        return Stream.concat(first.stream(), second.stream()).toList();
    }
}
