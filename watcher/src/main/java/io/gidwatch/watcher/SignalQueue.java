package io.gidwatch.watcher;

import com.google.common.collect.ImmutableList;
import io.gidwatch.watcher.kernel.Signal;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/**
 * The signals that wait for the worker, in bounded memory. Causes come out first, since the other signals prompt a
 * look that will find their effects. Signals that say nothing new by being repeated are merged. Past the limit an
 * overrun stands for the rest, as when the kernel's own buffer is full. Thread-safe.
 */
final class SignalQueue {
    static final int LIMIT = 2048;

    private final List<Signal> causes = new ArrayList<>();
    private final List<Signal> portStates = new ArrayList<>();
    private final Set<Signal> merged = new LinkedHashSet<>();

    synchronized void add(Signal signal) {
        if (signal instanceof Signal.Netlink) {
            keep(causes, signal);
        } else if (signal instanceof Signal.PortState) {
            keep(portStates, signal);
        } else {
            merged.add(signal);
        }
    }

    private void keep(List<Signal> kind, Signal signal) {
        if (kind.size() < LIMIT) {
            kind.add(signal);
        } else {
            merged.add(new Signal.Overrun());
        }
    }

    synchronized List<Signal> drainCauses() {
        List<Signal> drained = List.copyOf(causes);
        causes.clear();
        return drained;
    }

    synchronized List<Signal> drain() {
        List<Signal> signals = ImmutableList.<Signal>builder()
                .addAll(drainCauses())
                .addAll(portStates)
                .addAll(merged)
                .build();
        portStates.clear();
        merged.clear();
        return signals;
    }
}
