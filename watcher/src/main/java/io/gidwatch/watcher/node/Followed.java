package io.gidwatch.watcher.node;

import com.google.common.collect.Sets;
import io.gidwatch.roce.GidEntry;
import io.gidwatch.schemas.Exposure;
import io.gidwatch.schemas.ExposureKind;
import io.gidwatch.schemas.GidFate;
import io.gidwatch.schemas.Holder;
import io.gidwatch.schemas.HolderState;
import io.gidwatch.schemas.kafka.Codec;
import io.gidwatch.schemas.watcher.FollowedExposure;
import io.gidwatch.schemas.watcher.Grip;
import io.gidwatch.watcher.kernel.Census.Holding;
import io.gidwatch.watcher.node.Holders.HolderId;
import java.time.Duration;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/** One exposure, and what becomes of its GID and its holders. */
final class Followed {
    private final FollowedExposure stored;
    private final Exposure exposure;
    private final @Nullable GidEntry gid;
    private final int bytes;

    /** Whether it is of a pod's GID whose fate has not yet been followed by a census. */
    private boolean podMayBeEnding;

    Followed(FollowedExposure stored) {
        this.stored = stored;
        this.exposure = stored.getExposure();
        Integer index = exposure.getIndex();
        this.gid = exposure.getKind() == ExposureKind.GID_LEFT && index != null
                ? Slots.table(exposure.getTable()).at(index).orElseThrow()
                : null;
        this.bytes = Codec.encode(exposure).length;
        this.podMayBeEnding = exposure.getFate() == GidFate.PENDING
                && Pods.lostTheirGid(exposure.getKind(), exposure.getTable(), index);
    }

    /**
     * Notes where the GID is now. Returns whether there is news, which must not be published without a census taken
     * after it: a refilled slot clears whoever is still holding.
     *
     * @param port null if it has been forgotten
     */
    boolean followGid(@Nullable WatchedPort port, Duration lostAfter, Moment now) {
        if (gid == null || (port != null && port.condition().getPresent() && !port.isReadable())) {
            return false;
        }
        boolean refilled = !exposure.getSlotRefilled()
                && port != null
                && port.table().at(gid.index()).isPresent();
        if (refilled) {
            exposure.setSlotRefilled(true);
        }
        if (exposure.getFate() != GidFate.PENDING) {
            return refilled;
        }
        Optional<GidEntry> found =
                port == null ? Optional.empty() : port.table().find(gid);
        if (port != null && found.isPresent()) {
            boolean moved = found.get().index() != gid.index();
            exposure.setFate(moved ? GidFate.MOVED : GidFate.RETURNED);
            exposure.setNewIndex(moved ? found.get().index() : null);
            if (port.causes().anyJustBefore(now)) {
                exposure.setCauses(port.causes().leadingTo(exposure.getUptimeMillis()));
            }
        } else if (now.reached(exposure.getUptimeMillis(), lostAfter)) {
            exposure.setFate(GidFate.STAYED_AWAY);
        }
        return refilled || exposure.getFate() != GidFate.PENDING;
    }

    /** Notes what has become of each holder. */
    void followHolders(Map<HolderId, Holding> census, boolean complete) {
        List<Holding> connectedSince = connectedSince(census);
        for (int i = 0; i < holders().size(); i++) {
            Holder holder = holders().get(i);
            Grip grip = stored.getGrips().get(i);
            Holding holding = census.get(key(i));
            HolderState state = state(holder.getState(), grip, holding, complete);
            holder.setState(state);
            if (state == HolderState.HOLDING && holding != null) {
                holder.setOutlivedRefill(exposure.getSlotRefilled());
                if (!Collections.disjoint(holding.failed(), grip.getSound())) {
                    holder.setQueuePairFailed(true);
                }
            } else if (state != HolderState.UNKNOWN
                    && connectedSince.stream().anyMatch(other -> isSameAttempt(holder, other))) {
                holder.setReconnected(true);
            }
        }
        if (podMayBeEnding) {
            dropEnding(census);
            podMayBeEnding = exposure.getFate() == GidFate.PENDING;
        }
    }

    /** A pod that is shut down loses its GID as it ends. An ending process gives up its namespace before its device. */
    private void dropEnding(Map<HolderId, Holding> census) {
        drop(i -> {
            Holding holding = census.get(key(i));
            return holding == null
                    || holding.podAddresses() == null
                    || holders().get(i).getState() != HolderState.HOLDING;
        });
    }

    /** Drops those that opened the port during a fault but have connected now that it is over: it did not hurt them. */
    void dropConnected(Map<HolderId, Holding> census) {
        drop(i -> {
            Holding holding = census.get(key(i));
            return holding != null && !holding.sound().isEmpty();
        });
    }

    private void drop(IntPredicate holder) {
        for (int i = holders().size() - 1; i >= 0; i--) {
            if (holder.test(i)) {
                holders().remove(i);
                stored.getGrips().remove(i);
            }
        }
    }

    private static HolderState state(HolderState before, Grip grip, @Nullable Holding holding, boolean complete) {
        boolean gaveUp = before == HolderState.LET_GO || before == HolderState.ENDED;
        if (holding == null) {
            return complete ? HolderState.ENDED : gaveUp ? before : HolderState.UNKNOWN;
        }
        Set<Integer> held = held(grip);
        boolean keeps = held.isEmpty() || !Collections.disjoint(held, Sets.union(holding.sound(), holding.failed()));
        return keeps && !gaveUp ? HolderState.HOLDING : HolderState.LET_GO;
    }

    /** The processes with sound queue pairs on the port that they did not have at the exposure. */
    private List<Holding> connectedSince(Map<HolderId, Holding> census) {
        Map<HolderId, Set<Integer>> held = new HashMap<>();
        for (int i = 0; i < holders().size(); i++) {
            held.put(key(i), held(stored.getGrips().get(i)));
        }
        return census.values().stream()
                .filter(holding -> holding.portId().equals(portId())
                        && !held.getOrDefault(HolderId.of(holding), Set.of()).containsAll(holding.sound()))
                .toList();
    }

    private static boolean isSameAttempt(Holder holder, Holding holding) {
        return holder.getAttempt() != null
                ? Objects.equals(holder.getAttempt(), holding.attempt())
                : holder.getPid() == holding.pid();
    }

    private static Set<Integer> held(Grip grip) {
        Set<Integer> held = new HashSet<>(grip.getSound());
        held.addAll(grip.getFailed());
        return held;
    }

    private HolderId key(int holder) {
        return new HolderId(
                portId(),
                holders().get(holder).getPid(),
                stored.getGrips().get(holder).getStartTicks(),
                holders().get(holder).getVirtualFunction());
    }

    private List<Holder> holders() {
        return exposure.getHolders();
    }

    boolean anyHolderIs(HolderState state) {
        return holders().stream().anyMatch(holder -> holder.getState() == state);
    }

    /** Whether it is of the sort that kills jobs outright: a device, or a routable RoCE v2 GID that did not return. */
    boolean isGrave() {
        return gid == null
                ? exposure.getKind() == ExposureKind.DEVICE_GONE
                : gid.version() == 2 && gid.gid().isRoutable() && exposure.getFate() != GidFate.RETURNED;
    }

    String portId() {
        return exposure.getPort().getId();
    }

    /** Its size in a snapshot, which hardly changes. */
    int bytes() {
        return bytes;
    }

    Exposure exposure() {
        return exposure;
    }

    FollowedExposure stored() {
        return stored;
    }
}
