package io.gidwatch.watcher.node;

import io.gidwatch.roce.GidTable;
import io.gidwatch.schemas.DeviceChange;
import io.gidwatch.schemas.DeviceChangeKind;
import io.gidwatch.schemas.PortName;
import io.gidwatch.schemas.Role;
import io.gidwatch.schemas.watcher.KnownPort;
import io.gidwatch.schemas.watcher.PortCondition;
import io.gidwatch.watcher.kernel.PortReading;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The node's ports: those that are there, and those in use that have gone. */
final class Ports {
    private final List<KnownPort> known;
    private final WatcherSettings settings;
    private final Events events;
    private final Map<String, WatchedPort> byId = new LinkedHashMap<>();
    private final List<Loss> losses = new ArrayList<>();
    private final Set<DeviceChange> deviceChanges = new LinkedHashSet<>();

    /** False until the first reading of the boot, when no device has appeared: they were all there already. */
    private boolean acquainted;

    private boolean podNews;
    private boolean functionHasLeft;

    Ports(List<KnownPort> known, WatcherSettings settings, Events events) {
        this.known = known;
        this.settings = settings;
        this.events = events;
        known.forEach(this::watch);
        acquainted = known.stream().anyMatch(port -> port.getCondition().getPresent());
    }

    /** Takes in a reading, and returns what has been lost since the last. */
    List<Loss> read(List<PortReading> readings, Predicate<String> isInPod, boolean prompted, Moment now) {
        Set<String> there = new HashSet<>();
        for (PortReading reading : readings) {
            PortName name = reading.name();
            there.add(name.getId());
            WatchedPort port = find(name.getId()).orElseGet(() -> add(name));
            if (!port.condition().getPresent() && acquainted) {
                note(DeviceChangeKind.APPEARED, name, null);
            } else if (port.condition().getPresent() && !port.name().getDevice().equals(name.getDevice())) {
                note(DeviceChangeKind.RENAMED, name, port.name().getDevice());
            }
            GidTable before = port.table();
            port.read(reading, prompted, now);
            podNews |= port.hasPodsGids() && !port.table().equals(before);
        }
        for (WatchedPort port : List.copyOf(all())) {
            port.setInPod(
                    port.physicalPortId() == null && isInPod.test(port.name().getId()));
            if (!there.contains(port.name().getId())) {
                if (port.condition().getPresent()) {
                    note(DeviceChangeKind.VANISHED, port.name(), null);
                }
                if (port.physicalPortId() != null) {
                    functionHasLeft = true;
                    podNews = true;
                }
                port.miss(prompted, now);
                if (port.role() == Role.UNUSED) {
                    forget(port);
                }
            }
            port.settle(now);
        }
        acquainted = true;
        deviceChanges.forEach(events::deviceChange);
        deviceChanges.clear();
        List<Loss> lost = List.copyOf(losses);
        losses.clear();
        return lost;
    }

    /** Whether pods' GIDs have changed or a virtual function has left since this was last asked. */
    boolean takePodNews() {
        boolean news = podNews;
        podNews = false;
        return news;
    }

    /** A virtual function that has left the host may be in a pod, where its GIDs cannot be seen. */
    boolean mayServePods() {
        return functionHasLeft || all().stream().anyMatch(WatchedPort::hasPodsGids);
    }

    /** The port's role or, since a virtual function has none, that of the physical port under it. */
    Role physicalRole(WatchedPort port) {
        String physical = port.physicalPortId();
        return physical == null
                ? port.role()
                : find(physical).map(WatchedPort::role).orElse(Role.UNUSED);
    }

    void signalFatal(String portId) {
        find(portId)
                .filter(WatchedPort::signalFatal)
                .ifPresent(port -> note(DeviceChangeKind.FATAL, port.name(), null));
    }

    void forget(WatchedPort port) {
        byId.remove(port.name().getId());
        known.remove(port.known());
    }

    Optional<WatchedPort> find(String id) {
        return Optional.ofNullable(byId.get(id));
    }

    Collection<WatchedPort> all() {
        return byId.values();
    }

    /** All but the virtual functions. */
    List<WatchedPort> physical() {
        return all().stream().filter(port -> port.physicalPortId() == null).toList();
    }

    boolean areBooting() {
        return all().stream()
                .anyMatch(
                        port -> port.role() != Role.UNUSED && !port.condition().getSettled());
    }

    private WatchedPort add(PortName name) {
        KnownPort port = KnownPort.newBuilder()
                .setName(name)
                .setEligible(false)
                .setCondition(PortCondition.newBuilder().build())
                .build();
        known.add(port);
        return watch(port);
    }

    private WatchedPort watch(KnownPort port) {
        WatchedPort watched = new WatchedPort(port, settings, events, losses::add);
        byId.put(port.getName().getId(), watched);
        return watched;
    }

    private void note(DeviceChangeKind kind, PortName port, @Nullable String formerName) {
        deviceChanges.add(DeviceChange.newBuilder()
                .setKind(kind)
                .setDevice(port.getDevice())
                .setFormerName(formerName)
                .build());
    }
}
