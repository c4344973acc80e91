package io.gidwatch.watcher.linux;

import io.gidwatch.watcher.holders.Resources;
import io.gidwatch.watcher.netlink.RdmaNetlink;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * A virtual function that is in a pod, in exclusive mode. The kernel lists nothing of it to the host, so all that is
 * known of its holders is that they have its file open. It is taken to have one port.
 *
 * @param physicalPlace the bus address of its physical function
 */
record HiddenFunction(String name, String deviceFile, String physicalPlace) implements Resources {
    @Override
    public Map<Integer, String> portIds() {
        return Map.of(1, Device.portId(deviceFile, 1));
    }

    @Override
    public Optional<String> physicalPortId(int port) {
        return Optional.of(Device.portId(physicalPlace, port));
    }

    @Override
    public Optional<String> file() {
        return Optional.of(deviceFile);
    }

    @Override
    public List<RdmaNetlink.QueuePair> queuePairs() {
        return List.of();
    }

    @Override
    public List<RdmaNetlink.Domain> domains() {
        return List.of();
    }

    @Override
    public List<RdmaNetlink.Context> contexts() throws IOException {
        throw new IOException(name + " is in another network namespace");
    }
}
