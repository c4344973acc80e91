package io.gidwatch.hooks.kubernetes;

import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Sorts pods into gangs, by following their controllers' UIDs upwards. */
final class Gangs {
    private record Key(Ref root, String group) {}

    private final Map<Ref, Owner> owners = new HashMap<>();

    /** By namespace and name, which is all that their pods say of them. */
    private final Map<List<String>, Ref> leaderWorkerSets = new HashMap<>();

    private final Map<Key, List<Pod>> gangs = new LinkedHashMap<>();

    private Gangs() {}

    /** Every gang of these pods, and of these owners even if it has no pods. The owners must include the pods' Jobs. */
    static List<Gang> of(Collection<Owner> owners, Collection<Pod> pods) {
        Gangs sorter = new Gangs();
        owners.forEach(sorter::add);
        pods.forEach(sorter::add);
        return sorter.gangs.entrySet().stream()
                .map(gang -> new Gang(
                        gang.getKey().root(),
                        gang.getKey().group(),
                        sorter.owners.get(gang.getKey().root()),
                        List.copyOf(gang.getValue())))
                .toList();
    }

    private void add(Owner owner) {
        Ref ref = owner.ref();
        owners.put(ref, owner);
        if (ref.is(Kind.LEADERWORKERSET.resource)) {
            leaderWorkerSets.put(List.of(ref.namespace(), ref.name()), ref);
            owner.restarts().keySet().forEach(group -> podsOf(new Key(ref, group)));
        } else if (rootOf(owner).equals(ref)) {
            podsOf(new Key(ref, ""));
        }
    }

    private void add(Pod pod) {
        Key key = keyOf(pod);
        if (key != null) {
            podsOf(key).add(pod);
        }
    }

    private List<Pod> podsOf(Key key) {
        return gangs.computeIfAbsent(key, absent -> new ArrayList<>());
    }

    /** Null for a pod that is part of its node, or whose Job is gone or not yet known. */
    private @Nullable Key keyOf(Pod pod) {
        Ref controller = pod.controller();
        if (controller == null) {
            return new Key(pod.ref(), "");
        }
        if (controller.is("apps/v1", "DaemonSet") || controller.is(Resource.NODES)) {
            return null;
        }
        Pod.Place place = pod.place();
        if (place != null && controller.is("apps/v1", "StatefulSet")) {
            Resource sets = Kind.LEADERWORKERSET.resource;
            Ref unread = new Ref(sets.apiVersion(), sets.kind(), controller.namespace(), place.set(), "");
            return new Key(
                    leaderWorkerSets.getOrDefault(List.of(unread.namespace(), unread.name()), unread), place.group());
        }
        if (controller.is(Kind.JOB.resource)) {
            Owner job = owners.get(controller);
            return job == null ? null : new Key(rootOf(job), "");
        }
        return new Key(controller, "");
    }

    private static Ref rootOf(Owner owner) {
        Ref above = owner.controller();
        return above != null
                        && owner.ref().is(Kind.JOB.resource)
                        && Kind.of(above).filter(Kind::ownsJobs).isPresent()
                ? above
                : owner.ref();
    }
}
