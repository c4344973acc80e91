package io.gidwatch.watcher.node;

import io.gidwatch.roce.Gid;
import io.gidwatch.roce.GidEntry;
import io.gidwatch.schemas.BaselineSource;
import io.gidwatch.schemas.watcher.Baseline;
import io.gidwatch.schemas.watcher.KnownPort;
import io.gidwatch.schemas.watcher.PortCondition;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a port's baseline and finds its job GID.
 *
 * <p>The job GID is followed by its address, so that other addresses can come and go around it. A new address in the
 * baseline's slot stands in for it at once, but replaces it only after a while: if the old one comes back above it, that
 * is a reorder. An address elsewhere takes over only when the job GID has stayed away, since it may be on its way back.
 */
final class JobGid {
    static final Duration STAND_IN_ADOPTED_AFTER = Duration.ofMinutes(10);

    private JobGid() {}

    /** Brings a remembered baseline into line with the configuration, which may have changed. */
    static void configure(KnownPort port, PortSettings configured) {
        Baseline baseline = port.getBaseline();
        if (baseline == null) {
            return;
        }
        String address = baseline.getAddress();
        Integer index = configured.gidIndex;
        boolean otherAddress = address != null
                && configured
                        .subnet()
                        .filter(subnet -> !subnet.contains(Gid.parse(address)))
                        .isPresent();
        if (index != null && (otherAddress || index != baseline.getIndex())) {
            port.setBaseline(configuredAt(index));
            port.getCondition().setStandIn(null);
        } else if (index != null) {
            baseline.setSource(BaselineSource.CONFIGURED);
        } else if (otherAddress) {
            port.setBaseline(null);
        } else if (baseline.getSource() == BaselineSource.CONFIGURED) {
            baseline.setSource(BaselineSource.LEARNED);
        }
    }

    /** Gives a port that is up its first baseline. */
    static void learn(KnownPort port, Candidates candidates, PortSettings configured, boolean booting) {
        Baseline baseline = port.getBaseline();
        // A booting node often has its IPv6 address before its IPv4 one.
        boolean premature = booting
                && baseline != null
                && port.getCondition().getLearnedWhileBooting()
                && baseline.getSource() == BaselineSource.LEARNED
                && baseline.getAddress() != null
                && !Gid.parse(baseline.getAddress()).isIpv4()
                && candidates.first().filter(entry -> entry.gid().isIpv4()).isPresent();
        if (baseline == null && configured.gidIndex != null) {
            port.setBaseline(configuredAt(configured.gidIndex));
        } else if (baseline == null || premature) {
            candidates.learn().ifPresent(learned -> {
                port.setBaseline(learned);
                port.getCondition().setLearnedWhileBooting(booting);
            });
        }
    }

    /** Finds the job GID, and notes since when it has been missing or astray. */
    static @Nullable GidEntry find(KnownPort port, Candidates candidates, Duration lostAfter, Moment now) {
        PortCondition condition = port.getCondition();
        Baseline baseline = port.getBaseline();
        Optional<GidEntry> found = baseline == null
                ? candidates.first()
                : candidates
                        .withAddress(baseline.getAddress(), baseline)
                        .or(() -> candidates.withAddress(condition.getStandIn(), baseline))
                        .or(() -> candidates
                                .heir(baseline)
                                .filter(heir -> heir.index() == baseline.getIndex() || baseline.getAddress() == null));
        condition.setMissingSince(found.isPresent() ? null : since(condition.getMissingSince(), now));
        if (baseline == null) {
            condition.setAstraySince(null);
            return found.orElse(null);
        }
        boolean atHome = found.isPresent() && found.get().index() == baseline.getIndex();
        condition.setAstraySince(atHome ? null : since(condition.getAstraySince(), now));
        if (atHome) {
            rememberAtHome(port, baseline, candidates.baselineAt(found.get(), baseline.getSource()), now);
        }
        Long missingSince = condition.getMissingSince();
        boolean stayedAway = missingSince != null && condition.getSettled() && now.reached(missingSince, lostAfter);
        return (stayedAway ? candidates.heir(baseline) : found).orElse(null);
    }

    private static void rememberAtHome(KnownPort port, Baseline baseline, Baseline seen, Moment now) {
        PortCondition condition = port.getCondition();
        port.setHealthyTable(Objects.requireNonNull(condition.getTable()));
        if (baseline.getAddress() != null && !baseline.getAddress().equals(seen.getAddress())) {
            if (!Objects.equals(condition.getStandIn(), seen.getAddress())) {
                condition.setStandIn(seen.getAddress());
                condition.setStandInSince(now.millis());
            }
            if (!now.reached(condition.getStandInSince(), STAND_IN_ADOPTED_AFTER)) {
                return;
            }
        }
        condition.setStandIn(null);
        port.setBaseline(seen);
    }

    private static Baseline configuredAt(int index) {
        return Baseline.newBuilder()
                .setIndex(index)
                .setSource(BaselineSource.CONFIGURED)
                .build();
    }

    private static Long since(@Nullable Long earlier, Moment now) {
        return earlier != null ? earlier : Long.valueOf(now.millis());
    }
}
