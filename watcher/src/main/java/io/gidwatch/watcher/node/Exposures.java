package io.gidwatch.watcher.node;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Lists;
import com.google.common.collect.Multiset;
import io.gidwatch.schemas.Exposure;
import io.gidwatch.schemas.ExposureKind;
import io.gidwatch.schemas.HolderState;
import io.gidwatch.schemas.Role;
import io.gidwatch.schemas.watcher.Baseline;
import io.gidwatch.schemas.watcher.FollowedExposure;
import io.gidwatch.schemas.watcher.WatcherState;
import io.gidwatch.watcher.kernel.Census;
import io.gidwatch.watcher.kernel.Census.Holding;
import io.gidwatch.watcher.kernel.Kernel;
import io.gidwatch.watcher.node.Holders.HolderId;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Opens an exposure for each loss, follows them all with as few censuses as will do, and bounds their size. */
final class Exposures {
    static final Duration KEPT_FOR = Duration.ofMinutes(15);
    static final int MOST_ALIKE = 8;
    private static final int MOST_BYTES = 512 * 1024;
    private static final long FOLLOWED_CLOSELY_FOR_MILLIS = 60_000;

    private record Likeness(
            String portId, ExposureKind kind, @Nullable Integer index) {}

    private final WatcherState state;
    private final List<Followed> followed = new ArrayList<>();
    private final Kernel kernel;
    private final Holders holders;
    private final Elders elders;
    private final Duration lostAfter;
    private final Events events;

    /** The ports whose job GID was astray at the last review. */
    private final Set<String> astray = new HashSet<>();

    private @Nullable Long crowdedAt;

    Exposures(WatcherState state, Kernel kernel, Holders holders, Duration lostAfter, Events events) {
        this.state = state;
        this.kernel = kernel;
        this.holders = holders;
        this.elders = new Elders(holders);
        this.lostAfter = lostAfter;
        this.events = events;
        state.getExposures().forEach(exposure -> followed.add(new Followed(exposure)));
    }

    /** The ports must have been read just before, so that the census is never older than the tables. */
    void review(Ports ports, List<Loss> losses, Moment now) {
        if (ports.takePodNews()) {
            holders.hurry();
        }
        List<Followed> news = new ArrayList<>();
        for (Followed exposure : followed) {
            if (exposure.followGid(ports.find(exposure.portId()).orElse(null), lostAfter, now)) {
                news.add(exposure);
            }
        }
        if (!losses.isEmpty() || !news.isEmpty() || now.millis() >= holders.nextLook() || elders.wantCensus(ports)) {
            look(ports, losses, news, now);
        } else {
            elders.follow(ports, Map.of(), now);
        }
        news.forEach(exposure -> events.exposure(exposure.exposure()));

        astray.clear();
        ports.all().stream()
                .filter(port -> port.isReadable() && port.condition().getAstraySince() != null)
                .forEach(port -> astray.add(port.name().getId()));
        followed.removeIf(exposure -> isEmpty(exposure.exposure())
                || (now.reached(exposure.exposure().getUptimeMillis(), KEPT_FOR)
                        && !exposure.anyHolderIs(HolderState.HOLDING)));
        keepWithinBounds(now);
        state.setExposures(followed.stream().map(Followed::stored).toList());
    }

    /** Whether an exposure has lately been dropped for want of room. */
    boolean areCrowded(long now) {
        return crowdedAt != null && now - crowdedAt < KEPT_FOR.toMillis();
    }

    private void look(Ports ports, List<Loss> losses, List<Followed> news, Moment now) {
        Census census = kernel.holders();
        Map<HolderId, Holding> holdings = new LinkedHashMap<>();
        for (Holding holding : census.holdings()) {
            holdings.put(HolderId.of(holding), holding);
            if (holding.attempt() != null && (!Exposed.queuePairs(holding).isEmpty() || isHidden(holding, ports))) {
                ports.find(holding.portId())
                        .filter(port -> !port.isInPod())
                        .ifPresent(port -> port.known().setCarriedJobs(true));
            }
        }
        List<Loss> all = new ArrayList<>(losses);
        all.addAll(missingIndexes(ports));
        for (Loss loss : all) {
            // That processes are hidden is no sign that one has opened the port.
            boolean complete = census.complete() || loss.kind() == ExposureKind.OPENED_IN_FAULT;
            String id = now.millis() + "-" + state.getExposureCount();
            Role role = ports.physicalRole(loss.port());
            FollowedExposure exposure = Exposed.to(loss, id, role, holdings, complete, holders, elders, kernel, now);
            if (role != Role.UNUSED && !isEmpty(exposure.getExposure())) {
                state.setExposureCount(state.getExposureCount() + 1);
                Followed fresh = new Followed(exposure);
                fresh.followGid(loss.port(), lostAfter, now);
                followed.add(fresh);
                news.add(fresh);
                holders.hurry();
            }
        }
        boolean closely = false;
        for (Followed exposure : followed) {
            if (exposure.exposure().getKind() == ExposureKind.OPENED_IN_FAULT
                    && ports.find(exposure.portId())
                            .filter(port -> port.condition().getAstraySince() == null)
                            .isPresent()) {
                exposure.dropConnected(holdings);
            }
            exposure.followHolders(holdings, census.complete());
            closely |= now.millis() - exposure.exposure().getUptimeMillis() < FOLLOWED_CLOSELY_FOR_MILLIS
                    && (exposure.anyHolderIs(HolderState.HOLDING) || exposure.anyHolderIs(HolderState.LET_GO));
        }
        elders.follow(ports, holdings, now);
        holders.remember(census, ports, closely, now);
    }

    /** Whether it holds a virtual function that has left the host, whose queue pairs cannot be seen. */
    private static boolean isHidden(Holding holding, Ports ports) {
        return holding.virtualFunction() != null
                && ports.all().stream()
                        .noneMatch(port -> port.name().getDevice().equals(holding.virtualFunction()));
    }

    /** What a process lacks that has opened a port since the last look, while its job GID was astray. */
    private List<Loss> missingIndexes(Ports ports) {
        List<Loss> missing = new ArrayList<>();
        for (WatchedPort port : ports.all()) {
            Baseline baseline = port.known().getBaseline();
            if (baseline != null
                    && astray.contains(port.name().getId())
                    && port.condition().getAstraySince() != null
                    && holders.haveLookedAt(port)) {
                missing.add(new Loss(port, ExposureKind.OPENED_IN_FAULT, port.slots(), baseline.getIndex(), false));
            }
        }
        return missing;
    }

    private static boolean isEmpty(Exposure exposure) {
        return exposure.getHoldersKnown() && exposure.getHolders().isEmpty();
    }

    /** Keeps those most likely to decide a job's fate: on compute ports, then the grave, then the newest. */
    private void keepWithinBounds(Moment now) {
        List<Followed> byWorth = new ArrayList<>(Lists.reverse(followed));
        byWorth.sort(
                Comparator.comparing((Followed exposure) -> exposure.exposure().getRole() != Role.COMPUTE)
                        .thenComparing(exposure -> !exposure.isGrave()));
        Multiset<Likeness> kept = HashMultiset.create();
        int bytes = 0;
        for (Followed candidate : byWorth) {
            Exposure exposure = candidate.exposure();
            Likeness likeness = new Likeness(candidate.portId(), exposure.getKind(), exposure.getIndex());
            if (kept.count(likeness) == MOST_ALIKE) {
                followed.remove(candidate);
            } else if (bytes + candidate.bytes() > MOST_BYTES) {
                followed.remove(candidate);
                crowdedAt = now.millis();
            } else {
                kept.add(likeness);
                bytes += candidate.bytes();
            }
        }
    }
}
