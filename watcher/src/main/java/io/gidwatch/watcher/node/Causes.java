package io.gidwatch.watcher.node;

import com.google.common.collect.EvictingQueue;
import io.gidwatch.schemas.NetlinkEvent;
import java.util.List;
import java.util.Queue;

/** The latest netlink events that bear on one port. */
final class Causes {
    private static final int MOST = 12;
    private static final long LEAD_MILLIS = 10_000;
    private static final long ECHO_MILLIS = 1_000;

    private final Queue<NetlinkEvent> latest = EvictingQueue.create(MOST);

    void add(NetlinkEvent event) {
        latest.add(event);
    }

    /** Those from shortly before something began until now, oldest first. */
    List<NetlinkEvent> leadingTo(long began) {
        return latest.stream()
                .filter(event -> event.getUptimeMillis() >= began - LEAD_MILLIS)
                .toList();
    }

    /** Whether one has only just come, so that a change found now is fresh. */
    boolean anyJustBefore(Moment now) {
        return latest.stream().anyMatch(event -> event.getUptimeMillis() >= now.millis() - ECHO_MILLIS);
    }
}
