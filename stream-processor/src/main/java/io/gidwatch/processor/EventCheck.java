package io.gidwatch.processor;

import static com.google.common.base.Preconditions.checkArgument;

import io.gidwatch.roce.Gid;
import io.gidwatch.schemas.Exposure;
import io.gidwatch.schemas.NodeEvent;
import io.gidwatch.schemas.Snapshot;
import io.gidwatch.schemas.hosts.HostList;
import java.time.Duration;

/** Refuses node events that decode but make no sense, before they reach anything that is remembered. */
final class EventCheck {
    private static final long LONGEST_PERIOD = Duration.ofHours(1).toMillis();

    private EventCheck() {}

    static void check(NodeEvent event) {
        checkArgument(HostList.isOneHost(event.getNode()), "the node's name is not the name of one host");
        Snapshot snapshot = event.getSnapshot();
        if (snapshot == null) {
            return;
        }
        checkArgument(
                snapshot.getPeriodMillis() > 0 && snapshot.getPeriodMillis() <= LONGEST_PERIOD,
                "the snapshot's period is not between 1 ms and 1 h");
        snapshot.getFaults().forEach(fault -> {
            checkPast(event, fault.getOpenedUptimeMillis());
            Long cleared = fault.getClearedUptimeMillis();
            checkPast(event, cleared == null ? 0 : cleared);
        });
        for (Exposure exposure : snapshot.getExposures()) {
            checkPast(event, exposure.getUptimeMillis());
            exposure.getTable().forEach(slot -> Gid.parse(slot.getAddress()));
        }
    }

    private static void checkPast(NodeEvent event, long uptimeMillis) {
        checkArgument(
                uptimeMillis >= 0 && uptimeMillis <= event.getUptimeMillis(),
                "the snapshot tells of a time outside its node's uptime");
    }
}
