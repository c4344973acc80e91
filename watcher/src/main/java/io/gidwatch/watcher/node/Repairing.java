package io.gidwatch.watcher.node;

import com.google.common.collect.HashMultimap;
import com.google.common.collect.ImmutableSetMultimap;
import com.google.common.collect.SetMultimap;
import io.gidwatch.roce.Gid;
import io.gidwatch.schemas.ExposureKind;
import io.gidwatch.schemas.NoticeKind;
import io.gidwatch.watcher.kernel.Kernel;
import io.gidwatch.watcher.kernel.PortReading;
import java.util.List;
import java.util.Objects;
import java.util.Set;

/**
 * Keeps a repair's own changes from being judged. While one is under way, its faulty port keeps the table that it had:
 * so no step of the repair opens a fault, and the fault does not clear before the routes are back. Afterwards the
 * addresses that it moved are nobody's loss.
 */
final class Repairing {
    private final Repairs repairs;
    private final Ports ports;
    private final Faults faults;
    private final Events events;
    private final SetMultimap<String, Gid> movedOnPurpose = HashMultimap.create();
    private SetMultimap<String, Gid> underWay = ImmutableSetMultimap.of();

    Repairing(Repairs repairs, Ports ports, Faults faults, Events events) {
        this.repairs = repairs;
        this.ports = ports;
        this.faults = faults;
        this.events = events;
    }

    /** Whether a repair was under way at the last reading. */
    boolean isUnderWay() {
        return !underWay.isEmpty();
    }

    /** Whether the ports are worth reading, although the kernel has nothing new to signal. */
    boolean hasNews() {
        return repairs.hasReports() || (isUnderWay() && repairs.underWay().isEmpty());
    }

    /** Reports are taken before the reading and plans are looked for after it, so that no repair slips between. */
    List<PortReading> read(Kernel kernel) {
        for (Repairs.Report report : repairs.takeReports()) {
            events.notice(NoticeKind.REPAIR, report.text(), report.by());
            movedOnPurpose.putAll(report.portId(), report.moved());
            if (report.gaveUp()) {
                faults.repairFailed(report.portId());
            }
        }
        List<PortReading> readings = kernel.ports();
        underWay = repairs.underWay();
        movedOnPurpose.putAll(underWay);
        return readings.stream().map(this::asBeforeRepair).toList();
    }

    /** The losses of that reading which no repair has caused. */
    List<Loss> unintended(List<Loss> losses) {
        List<Loss> unintended =
                losses.stream().filter(loss -> !isIntended(loss)).toList();
        movedOnPurpose
                .keySet()
                .removeIf(id -> !underWay.containsKey(id)
                        && ports.find(id).map(WatchedPort::isReadable).orElse(true));
        return unintended;
    }

    private PortReading asBeforeRepair(PortReading reading) {
        return ports.find(reading.name().getId())
                .filter(port -> underWay.containsKey(port.name().getId()))
                .filter(port -> port.isReadable() && port.condition().getAstraySince() != null)
                .map(port -> reading.withTable(port.table()))
                .orElse(reading);
    }

    private boolean isIntended(Loss loss) {
        Set<Gid> moved = movedOnPurpose.get(loss.port().name().getId());
        return loss.kind() == ExposureKind.GID_LEFT
                && loss.table().stream()
                        .filter(slot -> Objects.equals(slot.getIndex(), loss.index()) && slot.getNetdev() != null)
                        .anyMatch(slot -> moved.contains(Gid.parse(slot.getAddress())));
    }
}
