package io.gidwatch.processor.cluster;

import io.gidwatch.schemas.Incident;
import io.gidwatch.schemas.NetlinkEvent;
import io.gidwatch.schemas.words.Happenings;
import java.util.List;
import java.util.stream.Stream;

/** Tells the chain of causes in words: carrier lost, address removed, GID moved. */
final class Causes {
    private static final int MOST = 50;

    private Causes() {}

    /** Adds the events and their effect to the incident's chain. What it already tells is not told again. */
    static void add(Incident incident, List<NetlinkEvent> events, String effect) {
        List<String> chain = incident.getCauses();
        Stream.concat(events.stream().map(Happenings::tell), Stream.of(effect)).forEach(link -> {
            if (chain.size() < MOST && !chain.contains(link)) {
                chain.add(link);
            }
        });
    }
}
