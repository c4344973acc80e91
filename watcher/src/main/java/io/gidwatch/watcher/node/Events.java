package io.gidwatch.watcher.node;

import io.gidwatch.schemas.DeviceChange;
import io.gidwatch.schemas.EventKind;
import io.gidwatch.schemas.Exposure;
import io.gidwatch.schemas.Fault;
import io.gidwatch.schemas.GidChange;
import io.gidwatch.schemas.NetlinkEvent;
import io.gidwatch.schemas.NodeEvent;
import io.gidwatch.schemas.Notice;
import io.gidwatch.schemas.NoticeKind;
import io.gidwatch.schemas.Snapshot;
import io.gidwatch.watcher.kernel.Kernel;
import java.time.InstantSource;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Wraps facts as node events. Faults and exposures go on changing, so what leaves is a copy. */
final class Events {
    private final String cluster;
    private final String node;
    private final String bootId;
    private final Kernel kernel;
    private final InstantSource clock;
    private final Consumer<NodeEvent> outlet;

    Events(String cluster, String node, Kernel kernel, InstantSource clock, Consumer<NodeEvent> outlet) {
        this.cluster = cluster;
        this.node = node;
        this.bootId = kernel.bootId();
        this.kernel = kernel;
        this.clock = clock;
        this.outlet = outlet;
    }

    void netlink(NetlinkEvent netlink) {
        outlet.accept(event(EventKind.NETLINK)
                .setUptimeMillis(netlink.getUptimeMillis())
                .setNetlink(netlink)
                .build());
    }

    void gidChange(GidChange change) {
        outlet.accept(event(EventKind.GID_CHANGE).setGidChange(change).build());
    }

    void deviceChange(DeviceChange change) {
        outlet.accept(event(EventKind.DEVICE_CHANGE).setDeviceChange(change).build());
    }

    void fault(Fault fault) {
        outlet.accept(event(EventKind.FAULT).setFault(copy(fault)).build());
    }

    void exposure(Exposure exposure) {
        outlet.accept(event(EventKind.EXPOSURE).setExposure(copy(exposure)).build());
    }

    void notice(NoticeKind kind, String text, @Nullable String by) {
        Notice notice =
                Notice.newBuilder().setKind(kind).setText(text).setBy(by).build();
        outlet.accept(event(EventKind.NOTICE).setNotice(notice).build());
    }

    void snapshot(Snapshot snapshot, long uptimeMillis) {
        outlet.accept(event(EventKind.SNAPSHOT)
                .setUptimeMillis(uptimeMillis)
                .setSnapshot(snapshot)
                .build());
    }

    private static Fault copy(Fault fault) {
        return Fault.newBuilder(fault).build();
    }

    private static Exposure copy(Exposure exposure) {
        return Exposure.newBuilder(exposure).build();
    }

    private NodeEvent.Builder event(EventKind kind) {
        return NodeEvent.newBuilder()
                .setCluster(cluster)
                .setNode(node)
                .setBootId(bootId)
                .setSequence(0)
                .setUptimeMillis(kernel.uptimeMillis())
                .setTime(clock.instant())
                .setKind(kind);
    }
}
