package io.gidwatch.watcher;

import io.gidwatch.http.Metrics;
import io.gidwatch.schemas.Fault;
import io.gidwatch.schemas.NodeEvent;
import io.gidwatch.schemas.Phase;
import io.gidwatch.schemas.Port;
import io.gidwatch.schemas.PortName;
import io.gidwatch.schemas.Role;
import io.gidwatch.schemas.Snapshot;
import io.gidwatch.watcher.kernel.Kernel;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The latest snapshot as metrics. A scrape never reads a GID table, since reading can move a GID. */
final class PortMetrics implements Consumer<NodeEvent> {
    private final String node;
    private final Kernel kernel;
    private volatile @Nullable Snapshot latest;

    PortMetrics(String node, Kernel kernel) {
        this.node = node;
        this.kernel = kernel;
    }

    @Override
    public void accept(NodeEvent event) {
        if (event.getSnapshot() != null) {
            latest = event.getSnapshot();
        }
    }

    void measure(Metrics metrics) {
        Snapshot snapshot = latest;
        if (snapshot == null) {
            return;
        }
        metrics.gauge(
                "watcher_blind_spots",
                "How many things the watcher cannot see.",
                snapshot.getBlindSpots().size(),
                "node",
                node);
        metrics.gauge(
                "watcher_waiting",
                "Whether it waits for ports after a boot, or for the hold file to go.",
                snapshot.getPhase() == Phase.BOOTING,
                "node",
                node);
        // A port that has gone may have left its name to another. The one that is up then has it.
        snapshot.getPorts().stream()
                .collect(Collectors.toMap(
                        port -> List.of(labels(port.getName())),
                        port -> port,
                        (one, other) -> one.getUp() ? one : other))
                .values()
                .forEach(port -> measure(metrics, port, snapshot.getFaults()));
    }

    private void measure(Metrics metrics, Port port, List<Fault> faults) {
        PortName name = port.getName();
        metrics.gauge("port_up", "Whether the port is ACTIVE.", port.getUp(), labels(name));
        metrics.gauge("port_compute", "Whether the port carries jobs.", port.getRole() == Role.COMPUTE, labels(name));
        metrics.counter(
                "port_flaps", "How often the port has gone down since boot.", (double) port.getFlaps(), labels(name));
        Integer index = port.getIndex();
        Integer baseline = port.getBaselineIndex();
        if (index != null || baseline != null) {
            metrics.gauge(
                    "port_gid_index",
                    "The job GID's index; -1 if it is gone.",
                    index == null ? -1 : index,
                    labels(name));
        }
        if (baseline != null) {
            metrics.gauge("port_baseline_index", "The index that the job GID should have.", baseline, labels(name));
        }
        for (Fault fault : faults) {
            PortName of = fault.getPort();
            if (fault.getClearedUptimeMillis() == null
                    && of != null
                    && of.getId().equals(name.getId())) {
                metrics.gauge(
                        "port_fault",
                        "1 for each open fault.",
                        1,
                        labels(name, "fault", fault.getKind().name()));
            }
        }
        kernel.errorCounters(name)
                .forEach((counter, count) -> metrics.counter(
                        "port_errors",
                        "The driver's error counters, under their own names.",
                        (double) count,
                        labels(name, "counter", counter)));
    }

    private String[] labels(PortName port, String... more) {
        return Stream.concat(
                        Stream.of("node", node, "device", port.getDevice(), "port", Integer.toString(port.getNumber())),
                        Stream.of(more))
                .toArray(String[]::new);
    }
}
