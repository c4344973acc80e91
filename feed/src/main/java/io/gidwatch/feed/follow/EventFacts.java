package io.gidwatch.feed.follow;

import io.gidwatch.feed.Words;
import io.gidwatch.feed.audit.Fact;
import io.gidwatch.feed.audit.Kind;
import io.gidwatch.schemas.Attempt;
import io.gidwatch.schemas.DeviceChange;
import io.gidwatch.schemas.Exposure;
import io.gidwatch.schemas.Fault;
import io.gidwatch.schemas.GidChange;
import io.gidwatch.schemas.NetlinkEvent;
import io.gidwatch.schemas.NetlinkKind;
import io.gidwatch.schemas.NodeEvent;
import io.gidwatch.schemas.Notice;
import io.gidwatch.schemas.Slot;
import io.gidwatch.schemas.words.Happenings;
import java.time.Instant;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A node's events as facts of the trail. */
final class EventFacts {
    private EventFacts() {}

    static Fact of(NodeEvent event, Instant at) {
        List<String> node = List.of(event.getNode());
        NetlinkEvent netlink = event.getNetlink();
        GidChange gids = event.getGidChange();
        DeviceChange device = event.getDeviceChange();
        Fault fault = event.getFault();
        Exposure exposure = event.getExposure();
        Notice notice = event.getNotice();
        if (netlink != null) {
            boolean ofAddress =
                    netlink.getKind() == NetlinkKind.ADDRESS_ADDED || netlink.getKind() == NetlinkKind.ADDRESS_REMOVED;
            return Fact.of(at, ofAddress ? Kind.ADDRESS : Kind.LINK, node, Happenings.tell(netlink), event);
        } else if (gids != null) {
            return Fact.of(at, Kind.GID, node, tell(gids), event);
        } else if (device != null) {
            String former = device.getFormerName() == null ? "" : " from " + device.getFormerName();
            return Fact.of(
                    at, Kind.DEVICE, node, device.getDevice() + ": " + Words.of(device.getKind()) + former, event);
        } else if (fault != null) {
            String state = fault.getClearedUptimeMillis() == null ? " " : " cleared: ";
            return Fact.of(at, Kind.FAULT, node, fault.getKind() + state + fault.getDetail(), event);
        } else if (exposure != null) {
            return new Fact(at, Kind.EXPOSURE, node, attempts(exposure), null, null, tell(exposure), event.toString());
        } else if (notice != null) {
            String by = notice.getBy() == null ? "" : " By " + notice.getBy() + ".";
            return Fact.of(at, Kind.NOTICE, node, notice.getText() + by, event);
        }
        return Fact.of(at, Kind.NOTICE, node, "An event that this server is too old to know.", event);
    }

    private static String tell(GidChange change) {
        return change.getPort().getDevice() + ": "
                + Stream.concat(
                                only(change.getBefore(), change.getAfter(), "left"),
                                only(change.getAfter(), change.getBefore(), "took"))
                        .collect(Collectors.joining("; "));
    }

    private static Stream<String> only(List<Slot> table, List<Slot> other, String verb) {
        return table.stream()
                .filter(slot -> !other.contains(slot))
                .map(slot ->
                        "%s (v%d) %s index %d".formatted(slot.getAddress(), slot.getVersion(), verb, slot.getIndex()));
    }

    private static String tell(Exposure exposure) {
        String holders = exposure.getHolders().stream()
                .map(holder ->
                        "%s (pid %d, %s)".formatted(holder.getCommand(), holder.getPid(), Words.of(holder.getState())))
                .collect(Collectors.joining(", "));
        return Happenings.tell(exposure) + (holders.isEmpty() ? "" : ". Holders: " + holders);
    }

    private static List<String> attempts(Exposure exposure) {
        return exposure.getHolders().stream()
                .flatMap(holder -> Stream.ofNullable(holder.getAttempt()))
                .map(Attempt::getId)
                .distinct()
                .toList();
    }
}
