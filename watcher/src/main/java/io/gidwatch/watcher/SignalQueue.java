package io.gidwatch.watcher;

import io.gidwatch.watcher.kernel.Signal;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/**
 * The signals that wait for the worker, in bounded memory. Those that only ask for a look are merged and come last,
 * after the causes of whatever the look will find. Past the limit, causes are lost and an overrun says so, as when the
 * kernel's own buffer is full. A flood of causes never crowds out a port's state. Thread-safe.
 */
final class SignalQueue {
    static final int LIMIT = 2048;

    private final List<Signal> inOrder = new ArrayList<>();
    private final Set<Signal> merged = new LinkedHashSet<>();
    private int causes;

    /** Returns whether the queue was empty, in which case the worker must be woken. */
    synchronized boolean add(Signal signal) {
        boolean wasEmpty = inOrder.isEmpty() && merged.isEmpty();
        if (signal instanceof Signal.Netlink && causes < LIMIT) {
            causes++;
            inOrder.add(signal);
        } else if (signal instanceof Signal.PortState && inOrder.size() - causes < LIMIT) {
            inOrder.add(signal);
        } else if (signal instanceof Signal.Netlink || signal instanceof Signal.PortState) {
            merged.add(new Signal.Overrun());
            merged.add(new Signal.PortsChanged());
        } else {
            merged.add(signal);
        }
        return wasEmpty;
    }

    synchronized List<Signal> drain() {
        List<Signal> signals = new ArrayList<>(inOrder);
        signals.addAll(merged);
        inOrder.clear();
        merged.clear();
        causes = 0;
        return signals;
    }
}
