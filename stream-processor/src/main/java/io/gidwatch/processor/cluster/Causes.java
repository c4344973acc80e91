package io.gidwatch.processor.cluster;

import io.gidwatch.schemas.Exposure;
import io.gidwatch.schemas.GidFate;
import io.gidwatch.schemas.Incident;
import io.gidwatch.schemas.NetlinkEvent;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;

/** Tells the chain of causes in words: carrier lost, address removed, GID moved. */
final class Causes {
    private static final int MOST = 50;

    private Causes() {}

    /** Adds the events and their effect to the incident's chain. What it already tells is not told again. */
    static void add(Incident incident, List<NetlinkEvent> events, String effect) {
        List<String> chain = incident.getCauses();
        Stream.concat(events.stream().map(Causes::tell), Stream.of(effect)).forEach(link -> {
            if (chain.size() < MOST && !chain.contains(link)) {
                chain.add(link);
            }
        });
    }

    static String tell(Exposure exposure) {
        String slot = "index " + exposure.getIndex();
        return exposure.getPort().getDevice() + ": "
                + switch (exposure.getKind()) {
                    case GID_LEFT ->
                        switch (Objects.requireNonNullElse(exposure.getFate(), GidFate.PENDING)) {
                            case MOVED -> "the GID at " + slot + " moved to " + exposure.getNewIndex();
                            case RETURNED -> "the GID at " + slot + " went and came back";
                            case PENDING, STAYED_AWAY -> "the GID at " + slot + " went";
                        };
                    case PORT_DOWN -> "the port went down";
                    case DEVICE_GONE -> "the device went";
                    case OPENED_IN_FAULT -> "the job GID was missing from " + slot;
                    case UNKNOWN -> "something happened that this server is too old to know";
                };
    }

    private static String tell(NetlinkEvent event) {
        return event.getNetdev() + ": "
                + switch (event.getKind()) {
                    case LINK_ADDED -> "interface added";
                    case LINK_REMOVED -> "interface removed";
                    case LINK_UP -> "set up";
                    case LINK_DOWN -> "set down";
                    case CARRIER_GAINED -> "carrier back";
                    case CARRIER_LOST -> "carrier lost";
                    case RENAMED -> "renamed from " + event.getValue();
                    case MAC_CHANGED -> "MAC set to " + event.getValue();
                    case MASTER_CHANGED -> "master changed";
                    case BOND_FAILOVER -> "bond failed over";
                    case ADDRESS_ADDED -> "address " + event.getValue() + " added";
                    case ADDRESS_REMOVED -> "address " + event.getValue() + " removed";
                    case UNKNOWN -> "changed";
                };
    }
}
