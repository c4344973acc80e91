package io.gidwatch.watcher.node;

import com.google.common.collect.ImmutableSortedMap;
import com.google.common.collect.Ordering;
import com.google.common.collect.Sets;
import io.gidwatch.schemas.Exposure;
import io.gidwatch.schemas.ExposureKind;
import io.gidwatch.schemas.GidFate;
import io.gidwatch.schemas.Holder;
import io.gidwatch.schemas.HolderState;
import io.gidwatch.schemas.Role;
import io.gidwatch.schemas.watcher.FollowedExposure;
import io.gidwatch.schemas.watcher.Grip;
import io.gidwatch.watcher.kernel.Census.Holding;
import io.gidwatch.watcher.kernel.Kernel;
import io.gidwatch.watcher.node.Holders.HolderId;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Works out who was exposed to a loss, from the census taken just after it and the looks before. */
final class Exposed {
    static final int MOST_HOLDERS = 128;

    private Exposed() {}

    static FollowedExposure to(
            Loss loss,
            String id,
            Role role,
            Map<HolderId, Holding> census,
            boolean complete,
            Holders earlier,
            Elders elders,
            Kernel kernel,
            Moment now) {
        WatchedPort port = loss.port();
        List<Holding> exposed = new ArrayList<>();
        for (Holding holding : census.values()) {
            if (holding.portId().equals(port.name().getId()) && wasExposed(holding, loss, earlier)) {
                exposed.add(holding);
            }
        }
        if (loss.kind() != ExposureKind.OPENED_IN_FAULT) {
            exposed.addAll(earlier.justGone(port, census, now));
        }
        // No census lists the holders of a device that has vanished, so there a living process counts as seen.
        Predicate<Holding> seen = holding -> census.containsKey(HolderId.of(holding))
                || (!port.condition().getPresent() && !loss.late() && kernel.stillRuns(holding));
        exposed.removeIf(
                holding -> !Pods.concerns(loss, holding, seen.test(holding), podSlots(holding, loss, earlier)));
        exposed.removeIf(holding -> elders.includes(holding, loss));
        // Should there be too many, jobs with queue pairs matter most.
        exposed.sort(Comparator.comparing((Holding holding) -> holding.attempt() == null)
                .thenComparing(holding -> queuePairs(holding).isEmpty()));
        List<Holding> listed = exposed.subList(0, Math.min(exposed.size(), MOST_HOLDERS));

        // Who else may have been there is not worth an incident each time that a pod ends.
        boolean known = Pods.isRoutine(loss) || (complete && !loss.late() && listed.size() == exposed.size());

        Exposure exposure = Exposure.newBuilder()
                .setId(id)
                .setKind(loss.kind())
                .setPort(port.name())
                .setRole(role)
                .setUptimeMillis(now.millis())
                .setTable(loss.table())
                .setIndex(loss.index())
                .setFate(loss.kind() == ExposureKind.GID_LEFT ? GidFate.PENDING : null)
                .setHoldersKnown(known)
                .setHolders(listed.stream()
                        .map(holding -> holder(holding, seen.test(holding), podSlots(holding, loss, earlier)))
                        .collect(Collectors.toCollection(ArrayList::new)))
                .setCauses(port.causes().leadingTo(now.millis()))
                .build();
        return FollowedExposure.newBuilder()
                .setExposure(exposure)
                .setGrips(listed.stream()
                        .map(holding -> grip(holding, earlier))
                        .collect(Collectors.toCollection(ArrayList::new)))
                .build();
    }

    private static boolean wasExposed(Holding holding, Loss loss, Holders earlier) {
        if (loss.kind() == ExposureKind.OPENED_IN_FAULT) {
            return earlier.before(holding).isEmpty();
        }
        // Queue pairs that are new since the last look may have been connected after a loss that was seen late.
        return !loss.late()
                || earlier.before(holding)
                        .filter(before -> queuePairs(holding).isEmpty()
                                || !Collections.disjoint(queuePairs(before), queuePairs(holding)))
                        .isPresent();
    }

    private static @Nullable List<Integer> podSlots(Holding holding, Loss loss, Holders earlier) {
        return Pods.slots(loss.table(), earlier.podAddresses(holding, gid -> true));
    }

    private static Holder holder(Holding holding, boolean seen, @Nullable List<Integer> podSlots) {
        return Holder.newBuilder()
                .setPid(holding.pid())
                .setCommand(holding.command())
                .setAttempt(holding.attempt())
                .setQueuePairs(queuePairs(holding).size())
                .setSettings(ImmutableSortedMap.copyOf(holding.settings()))
                .setPodSlots(podSlots)
                .setVirtualFunction(holding.virtualFunction())
                .setSeenAtExposure(seen)
                .setState(seen ? HolderState.HOLDING : HolderState.UNKNOWN)
                .build();
    }

    /** A queue pair can fail before the census is taken, so one that was sound at the last look counts as sound. */
    private static Grip grip(Holding holding, Holders earlier) {
        Set<Integer> soundBefore = earlier.before(holding).map(Holding::sound).orElse(Set.of());
        Set<Integer> failedBefore = Sets.difference(holding.failed(), soundBefore);
        return Grip.newBuilder()
                .setStartTicks(holding.startTicks())
                .setSound(Ordering.natural().sortedCopy(Sets.difference(queuePairs(holding), failedBefore)))
                .setFailed(Ordering.natural().sortedCopy(failedBefore))
                .build();
    }

    static Set<Integer> queuePairs(Holding holding) {
        return Sets.union(holding.sound(), holding.failed());
    }
}
