package io.gidwatch.watcher.node;

import static java.util.stream.Collectors.toSet;

import io.gidwatch.watcher.kernel.Kernel;
import java.time.Duration;
import java.util.List;
import java.util.Set;

/**
 * Treats a planned reload of the driver like a reboot. While the node is on hold it is not read, so no fault opens or
 * clears. Afterwards each port has the boot grace to come back, and is then judged against the baseline that it had.
 * What a port loses until it is back is an exposure only if one of its holders has lived through the reload.
 */
final class Reload {
    private final Kernel kernel;
    private final Ports ports;
    private final Holders holders;
    private boolean onHold;
    private Set<WatchedPort> awaited = Set.of();

    Reload(Kernel kernel, Ports ports, Holders holders) {
        this.kernel = kernel;
        this.ports = ports;
        this.holders = holders;
    }

    /** Catches up with a reload that began or ended after the last watcher of this boot saved its state. */
    void sinceLastWatcher(long savedMillis, Duration bootGrace) {
        boolean wasReloading = ports.areBooting() && savedMillis >= bootGrace.toMillis();
        if (wasReloading || kernel.driverLoadedMillis() > savedMillis) {
            awaitPorts(kernel.uptimeMillis());
        }
    }

    /** As of the last {@link #follow}. */
    boolean isOnHold() {
        return onHold;
    }

    /** Whether a hold has begun or ended since, which the kernel does not signal. */
    boolean hasNews() {
        return kernel.isOnHold() != onHold;
    }

    /** Before each reading. Returns whether there was news. */
    boolean follow(Moment now) {
        boolean news = hasNews();
        if (news) {
            onHold = !onHold;
            if (onHold) {
                // This is saved, and so tells a later watcher of the hold.
                ports.all().forEach(port -> port.condition().setSettled(false));
            } else {
                awaitPorts(now.millis());
            }
        }
        return news;
    }

    /** The losses of a reading that the reload does not explain. */
    List<Loss> unplanned(List<Loss> losses) {
        List<Loss> unplanned = losses.stream()
                .filter(loss -> !awaited.contains(loss.port())
                        || holders.lastSeenOn(loss.port()).stream().anyMatch(kernel::stillRuns))
                .toList();
        awaited =
                awaited.stream().filter(port -> !port.condition().getSettled()).collect(toSet());
        return unplanned;
    }

    private void awaitPorts(long since) {
        awaited = Set.copyOf(ports.all());
        awaited.forEach(port -> port.awaitReturn(since));
    }
}
