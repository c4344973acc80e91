package io.gidwatch.watcher.simulated;

import io.gidwatch.roce.Gid;
import io.gidwatch.schemas.Attempt;
import io.gidwatch.schemas.AttemptKind;
import io.gidwatch.watcher.kernel.Signal;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A pod on a {@link SimulatedKernel}: a network namespace and its processes. Its interface on a device is that device's
 * child with the pod's UID as its name.
 */
public final class SimulatedPod {
    private static final Gid LOOPBACK = Gid.parse("127.0.0.1");

    private final SimulatedKernel kernel;
    private final String uid;
    private final Map<Device, Device.Netdev> interfaces = new LinkedHashMap<>();
    private final Set<Device> taken = new HashSet<>();
    private final List<SimulatedProcess> processes = new ArrayList<>();

    SimulatedPod(SimulatedKernel kernel, String uid) {
        this.kernel = kernel;
        this.uid = uid;
    }

    /** Gives it a macvlan on the device. The index is of its own namespace, and may equal any other's. */
    public void addMacvlan(String name, int ifindex, String address) {
        synchronized (kernel) {
            Device device = kernel.device(name);
            Device.Netdev netdev = new Device.Netdev(uid, ifindex, true);
            device.children.put(uid, netdev);
            interfaces.put(device, netdev);
            kernel.addChildAddress(name, uid, address);
        }
    }

    /** Moves the device's own interface into it, as is done with virtual functions and sometimes with whole NICs. */
    public void take(String name, String address) {
        synchronized (kernel) {
            Device device = kernel.device(name);
            kernel.setCarrier(name, false);
            device.own.addresses().clear();
            device.clear(device.own);
            device.inPod = true;
            taken.add(device);
            // The kernel closes every context of a device that changes its namespace.
            kernel.signal(kernel.hasLeft(device) ? new Signal.DeviceFatal(device.id) : new Signal.PortsChanged());
            kernel.setCarrier(name, true);
            addMacvlan(name, device.own.ifindex(), address);
        }
    }

    public SimulatedProcess start(Map<String, String> settings) {
        synchronized (kernel) {
            Attempt attempt =
                    Attempt.newBuilder().setKind(AttemptKind.POD).setId(uid).build();
            SimulatedProcess process = kernel.start("train", attempt, settings, this);
            processes.add(process);
            return process;
        }
    }

    /** Takes its interfaces away. Those that it took go back to the host, down and without addresses. */
    public void removeNetwork() {
        synchronized (kernel) {
            for (Device device : List.copyOf(interfaces.keySet())) {
                interfaces.remove(device);
                kernel.removeChild(device.name, uid);
                if (taken.remove(device)) {
                    kernel.setCarrier(device.name, false);
                    device.inPod = false;
                    device.refill();
                    kernel.signal(new Signal.PortsChanged());
                }
            }
        }
    }

    /** As the kubelet does it: the processes end, and then the network goes. */
    public void stop() {
        synchronized (kernel) {
            processes.forEach(SimulatedProcess::end);
            removeNetwork();
        }
    }

    Set<Gid> addresses() {
        return Stream.concat(
                        Stream.of(LOOPBACK),
                        interfaces.values().stream().flatMap(netdev -> netdev.addresses().stream()))
                .collect(Collectors.toUnmodifiableSet());
    }
}
