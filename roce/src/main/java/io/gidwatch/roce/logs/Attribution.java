package io.gidwatch.roce.logs;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toSet;

import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Completes messages from one another: whose line it is, and which peer it is about. */
final class Attribution {
    private final Map<Integer, String> hostOfTask = new HashMap<>();
    private final Map<Integer, Sighting> ranks = new HashMap<>();
    private final Set<String> hosts = new HashSet<>();
    private final boolean mayBeMerged;

    private Attribution(List<Sighting> sightings, int files, List<Tables.Dumped> dumps) {
        dumps.stream().filter(dump -> dump.host().name() != null).forEach(dump -> hosts.add(dump.name()));
        for (Sighting sighting : sightings) {
            Origin origin = sighting.origin();
            if (!origin.host().isEmpty()) {
                hosts.add(origin.host());
                hostOfTask.putIfAbsent(origin.task(), origin.host());
                // A process has a rank in each communicator. The largest is the whole job.
                ranks.merge(origin.rank(), sighting, (a, b) -> size(b) > size(a) ? b : a);
            }
        }
        hosts.remove("");
        hostOfTask.remove(-1);
        ranks.remove(-1);
        mayBeMerged = files == 1
                && sightings.stream().anyMatch(s -> s.kind().role == Kind.Role.TRAFFIC || s.kind() == Kind.PEER_GONE);
    }

    static List<Sighting> of(List<Sighting> sightings, int files, List<Tables.Dumped> dumps) {
        Attribution attribution = new Attribution(sightings, files, dumps);
        Set<Message> withHost = sightings.stream()
                .filter(sighting -> !sighting.host().isEmpty())
                .map(Sighting::message)
                .collect(toSet());
        return withQueuePairs(sightings.stream()
                .filter(sighting -> !isEcho(sighting, withHost))
                .map(attribution::named)
                .toList());
    }

    private static int size(Sighting sighting) {
        return sighting.kind() == Kind.RANK ? sighting.message().number() : Integer.MAX_VALUE;
    }

    /** PyTorch repeats NCCL's last warning without its prefix. */
    private static boolean isEcho(Sighting sighting, Set<Message> withHost) {
        Kind kind = sighting.kind();
        return sighting.host().isEmpty()
                && (kind.isRdmaFailure() || (kind.role == Kind.Role.CAUSE && kind != Kind.OUT_OF_MEMORY))
                && withHost.contains(sighting.message());
    }

    private Sighting named(Sighting sighting) {
        Origin origin = sighting.origin();
        if (!origin.host().isEmpty()) {
            return sighting;
        }
        Sighting rank = ranks.get(origin.rank());
        String host = hostOfTask.getOrDefault(origin.task(), rank == null ? hostOfFile(sighting) : rank.host());
        return new Sighting(
                sighting.message(),
                new Origin(host, origin.task(), origin.rank()),
                sighting.first(),
                sighting.last(),
                sighting.count());
    }

    private String hostOfFile(Sighting sighting) {
        LogFile file = sighting.first().file();
        boolean crash = sighting.kind().role == Kind.Role.CRASH || sighting.kind() == Kind.OUT_OF_MEMORY;
        if (!file.onlyHost().isEmpty()) {
            // In a log of the whole job, the one host that names itself may be the one that saw its peer die.
            return crash && mayBeMerged ? "" : file.onlyHost();
        }
        return Splitter.on(CharMatcher.anyOf("/."))
                .splitToStream(file.name)
                .filter(hosts::contains)
                .findFirst()
                .orElse("");
    }

    /** Gives UCX's retry errors the peer that their host's second lines name. */
    private static List<Sighting> withQueuePairs(List<Sighting> sightings) {
        Map<String, List<Sighting>> pairs =
                sightings.stream().filter(s -> s.kind() == Kind.QUEUE_PAIR).collect(groupingBy(Sighting::host));
        List<Sighting> result = new ArrayList<>();
        for (Sighting sighting : sightings) {
            List<Sighting> ofHost = sighting.kind() == Kind.RETRIES
                            && sighting.message().remote().isEmpty()
                    ? pairs.getOrDefault(sighting.host(), List.of())
                    : List.of();
            Quote quote = sighting.first();
            result.add(ofHost.stream()
                    .filter(pair -> pair.first().file().equals(quote.file())
                            && pair.first().line() > quote.line())
                    .findFirst()
                    .or(() -> ofHost.size() == 1 ? Optional.of(ofHost.get(0)) : Optional.empty())
                    .map(Sighting::message)
                    .map(pair -> sighting.saying(
                            new Message(Kind.RETRIES, sighting.device(), pair.number(), "", pair.remote(), "")))
                    .orElse(sighting));
        }
        return result;
    }
}
