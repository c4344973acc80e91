package io.gidwatch.roce.logs;

import io.gidwatch.roce.Gid;
import io.gidwatch.roce.logs.Diagnosis.Suspect;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * The connections that failed, as pairs of ends. Healthy hosts log these errors about a sick one, so the suspect is the
 * end that the pairs have in common.
 */
final class Paths {
    private static final int FEW = 2;

    private final Set<Set<String>> pairs = new HashSet<>();
    private final Map<String, Suspect> ends = new LinkedHashMap<>();
    private final Map<String, Integer> degrees = new HashMap<>();
    private final Set<String> loggers = new HashSet<>();

    Paths(List<Sighting> failures, Evidence evidence) {
        for (Sighting failure : failures) {
            String address = failure.message().localGid().map(Gid::toString).orElse("");
            Suspect here = new Suspect(failure.host(), failure.device(), address);
            Suspect peer = evidence.peerOf(failure).orElse(null);
            if (peer != null) {
                meet(peer);
                if (pairs.add(Set.copyOf(List.of(here.end(), peer.end())))) {
                    degrees.merge(here.end(), 1, Integer::sum);
                    degrees.merge(peer.end(), 1, Integer::sum);
                }
            }
            meet(here);
            loggers.add(here.end());
        }
        ends.remove("");
    }

    /** An end keeps its device only while every line agrees on it. */
    private void meet(Suspect end) {
        ends.merge(
                end.end(), end, (a, b) -> a.device().equals(b.device()) ? a : new Suspect(a.host(), "", a.address()));
    }

    /** In how many different pairs a host is. */
    int degree(String host) {
        return degrees.getOrDefault(host, 0);
    }

    /** The end of most pairs, if it is in more than half of them and has no rival. */
    Optional<Suspect> hub() {
        List<Suspect> ranked = ranked();
        int most = ranked.isEmpty() ? 0 : degree(ranked.get(0).end());
        boolean rival = ranked.size() > 1 && degree(ranked.get(1).end()) == most;
        return most >= 2 && 2 * most > pairs.size() && !rival ? Optional.of(ranked.get(0)) : Optional.empty();
    }

    /** The hub; without one, the ends, if they are few enough to look at. */
    List<Suspect> suspects() {
        return hub().map(List::of).orElseGet(() -> ends.size() <= 2 * FEW ? ranked() : List.of());
    }

    /** Among equals, an end that logged nothing comes first: a dead process says nothing. */
    private List<Suspect> ranked() {
        return ends.values().stream()
                .sorted(Comparator.comparing((Suspect end) -> -degree(end.end()))
                        .thenComparing(end -> loggers.contains(end.end())))
                .toList();
    }
}
