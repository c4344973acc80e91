package io.gidwatch.watcher.simulated;

import static com.google.common.base.Preconditions.checkState;
import static com.google.common.collect.ImmutableSet.toImmutableSet;

import com.google.common.collect.Sets;
import io.gidwatch.schemas.Attempt;
import io.gidwatch.watcher.kernel.Census.Holding;
import io.gidwatch.watcher.kernel.Signal;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A process on a {@link SimulatedKernel}. It does nothing by itself, not even die when its connections break. */
public final class SimulatedProcess {
    private record QueuePair(int number, Device device, int index) {
        /** A pinned slot is never refilled, so one that is filled still has the GID that it connected through. */
        boolean hasItsGid() {
            return !device.broken && device.slots.isFilled(index);
        }
    }

    private final SimulatedKernel kernel;
    private final int pid;
    private final long startTicks;
    private final String command;
    private final @Nullable Attempt attempt;
    private final Map<String, String> settings;
    private final @Nullable SimulatedPod pod;
    private final Set<Device> opened = new LinkedHashSet<>();
    private final List<QueuePair> queuePairs = new ArrayList<>();
    private final Set<QueuePair> failed = new HashSet<>();
    private int connected;
    private boolean lostEarlier;
    private boolean ended;

    SimulatedProcess(
            SimulatedKernel kernel,
            int pid,
            String command,
            @Nullable Attempt attempt,
            Map<String, String> settings,
            @Nullable SimulatedPod pod) {
        this.kernel = kernel;
        this.pid = pid;
        this.startTicks = kernel.uptimeMillis() / 10;
        this.command = command;
        this.attempt = attempt;
        this.settings = Map.copyOf(settings);
        this.pod = pod;
    }

    public int pid() {
        return pid;
    }

    public void open(String device) {
        synchronized (kernel) {
            checkState(!ended, "process %s has ended", pid);
            // A container opens its own copy of the device file, which the watcher does not hear.
            if (opened.add(kernel.device(device)) && pod == null) {
                kernel.signal(new Signal.DeviceOpened());
            }
        }
    }

    /** Opens the device if need be, and connects one more queue pair through the slot. False if that is empty. */
    public boolean connect(String device, int index) {
        synchronized (kernel) {
            open(device);
            Device target = kernel.device(device);
            if (target.broken || !target.slots.pin(index)) {
                return false;
            }
            queuePairs.add(new QueuePair(++connected, target, index));
            return true;
        }
    }

    /** Its queue pairs go into the error state, in which they still pin their slots. */
    public void failQueuePairs() {
        synchronized (kernel) {
            failed.addAll(queuePairs);
        }
    }

    /** Destroys its queue pairs, and keeps its devices open. */
    public void letGo() {
        synchronized (kernel) {
            lostEarlier = everLostAConnection();
            queuePairs.forEach(pair -> pair.device().slots.unpin(pair.index()));
            queuePairs.clear();
            failed.clear();
        }
    }

    public void end() {
        synchronized (kernel) {
            letGo();
            ended = true;
            kernel.ended(this);
        }
    }

    /** The truth: whether every queue pair that it has now still has its GID and its device, and is not in error. */
    public boolean connectionsAreIntact() {
        synchronized (kernel) {
            return failed.isEmpty() && queuePairs.stream().allMatch(QueuePair::hasItsGid);
        }
    }

    /** The truth: whether any queue pair that it ever had was broken, also if it has since let go or ended. */
    public boolean everLostAConnection() {
        synchronized (kernel) {
            return lostEarlier || !connectionsAreIntact();
        }
    }

    List<Holding> holdings(Set<Device> present) {
        List<Holding> holdings = new ArrayList<>();
        for (Device device : Sets.intersection(opened, present)) {
            Holding holding = new Holding(
                    device.id,
                    pid,
                    startTicks,
                    command,
                    attempt,
                    settings,
                    numbers(device, false),
                    numbers(device, true),
                    pod == null ? Set.of() : pod.addresses(),
                    null);
            holdings.add(holding);
            if (device.physical != null) {
                holdings.add(holding.through(device.name, device.physical.id));
            }
        }
        return holdings;
    }

    private Set<Integer> numbers(Device device, boolean inError) {
        return queuePairs.stream()
                .filter(pair -> !kernel.hasLeft(device))
                .filter(pair -> pair.device().equals(device) && failed.contains(pair) == inError)
                .map(QueuePair::number)
                .collect(toImmutableSet());
    }
}
