package io.gidwatch.watcher.check;

import com.google.common.base.Throwables;
import io.gidwatch.roce.Gid;
import io.gidwatch.roce.check.Code;
import io.gidwatch.roce.check.Expected;
import io.gidwatch.roce.check.Finding;
import io.gidwatch.roce.check.Severity;
import io.gidwatch.schemas.PortName;
import io.gidwatch.schemas.watcher.Baseline;
import io.gidwatch.schemas.watcher.KnownPort;
import io.gidwatch.schemas.watcher.WatcherState;
import io.gidwatch.watcher.node.FileStore;
import io.gidwatch.watcher.node.PortSettings;
import java.io.UncheckedIOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What the node's watcher has learned of its ports.
 *
 * @param ports by id
 * @param unchecked why there is nothing; null if the watcher's state was read
 */
public record Baselines(
        Map<String, KnownPort> ports, @Nullable Finding unchecked) {
    /** Takes no lock and writes nothing, so a watcher may be running. */
    public static Baselines read(Path data) {
        try {
            Optional<WatcherState> state = Files.notExists(data) ? Optional.empty() : new FileStore(data).load();
            if (state.isEmpty()) {
                return none(
                        Severity.NOTE,
                        "no watcher has left one in " + data,
                        "If a watcher runs here, run this as its user (sudo), or name its folder with --data.");
            }
            Map<String, KnownPort> ports = new LinkedHashMap<>();
            state.get().getPorts().forEach(port -> ports.put(port.getName().getId(), port));
            return new Baselines(ports, null);
        } catch (UncheckedIOException e) {
            return Throwables.getRootCause(e) instanceof AccessDeniedException
                    ? none(Severity.NOTE, "you may not read " + data, "Run this as the watcher's user (sudo).")
                    : none(Severity.WARNING, String.valueOf(e.getMessage()), null);
        }
    }

    private static Baselines none(Severity severity, String why, @Nullable String remedy) {
        String message = "The baseline was not checked, so a reorder may go unseen: " + why + ".";
        return new Baselines(Map.of(), new Finding(Code.NOT_CHECKED, severity, message, remedy));
    }

    /** As in the watcher, the configuration overrules what was learned. */
    Expected.@Nullable Baseline of(PortName port, PortSettings configured) {
        KnownPort known = ports.get(port.getId());
        Baseline learned = known == null ? null : known.getBaseline();
        Gid address = learned == null || learned.getAddress() == null ? null : Gid.parse(learned.getAddress());
        boolean holds = address == null
                || configured.subnet().map(subnet -> subnet.contains(address)).orElse(true);
        Integer index = configured.gidIndex;
        if (learned != null && holds && (index == null || index == learned.getIndex())) {
            return new Expected.Baseline(learned.getIndex(), address);
        }
        return index == null ? null : new Expected.Baseline(index, null);
    }

    boolean carriedJobs(PortName port) {
        KnownPort known = ports.get(port.getId());
        return known != null && known.getCarriedJobs();
    }

    /** The ports that have been in use. */
    Stream<PortName> used() {
        return ports.values().stream()
                .filter(port -> port.getEligible() && port.getBaseline() != null)
                .map(KnownPort::getName);
    }
}
