package io.gidwatch.hooks.slurm;

import com.google.common.base.Ascii;
import com.google.common.base.Splitter;
import io.gidwatch.hooks.scheduler.NodeView;
import io.gidwatch.hooks.scheduler.Scheduler;
import io.gidwatch.hooks.scheduler.SchedulerException;
import io.gidwatch.hooks.slurm.Columns.Row;
import io.gidwatch.schemas.DrainedBy;
import io.gidwatch.schemas.hosts.HostList;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Reads nodes with sinfo. */
final class Sinfo {
    private static final List<String> COLUMNS =
            List.of("NodeList", "NodeHost", "PartitionName", "StateComplete", "Reason");
    private static final Set<String> OUT_OF_SERVICE = Set.of("drain", "down", "fail", "future", "invalid_reg");
    private static final Set<String> REBOOTING = Set.of("reboot_requested", "reboot_issued");

    /** More names than this could be too long for one argument. */
    private static final int MOST_NAMED = 256;

    private final Commands commands;

    Sinfo(Commands commands) {
        this.commands = commands;
    }

    List<NodeView> all() throws SchedulerException {
        return query(List.of());
    }

    /** A name that Slurm would take for a list, or for ALL, names no node. */
    List<NodeView> named(List<String> names) throws SchedulerException {
        List<String> valid = names.stream().filter(HostList::isOneHost).toList();
        if (valid.isEmpty()) {
            return List.of();
        }
        Set<String> wanted = Set.copyOf(valid);
        List<NodeView> found = valid.size() > MOST_NAMED ? all() : query(List.of("--nodes=" + String.join(",", valid)));
        return found.stream().filter(node -> wanted.contains(node.name())).toList();
    }

    private List<NodeView> query(List<String> filter) throws SchedulerException {
        Columns columns = new Columns(COLUMNS);
        List<String> arguments = new ArrayList<>(List.of("--noheader", "--all", "--local", "--Node", columns.option()));
        arguments.addAll(filter);
        return nodes(columns.parse(commands.read("sinfo", arguments)));
    }

    /** A node has a row for each of its partitions. */
    static List<NodeView> nodes(List<Row> rows) {
        Map<String, List<Row>> byName = new LinkedHashMap<>();
        rows.forEach(row -> byName.computeIfAbsent(row.get("NodeList"), name -> new ArrayList<>())
                .add(row));
        return byName.values().stream().map(Sinfo::node).toList();
    }

    private static NodeView node(List<Row> rows) {
        Row row = rows.get(0);
        String reason = row.get("Reason");
        return new NodeView(
                row.get("NodeList"),
                row.get("NodeHost"),
                rows.stream().map(each -> each.get("PartitionName")).sorted().toList(),
                drainedBy(Splitter.on('+').splitToList(Ascii.toLowerCase(row.get("StateComplete"))), reason),
                reason.equals("none") ? null : reason);
    }

    /** {@code scontrol reboot ASAP} keeps our reason but makes the drain its own: lifting it would undo the ASAP. */
    private static DrainedBy drainedBy(List<String> state, String reason) {
        if (state.contains("drain") && reason.startsWith(Scheduler.MARK) && Collections.disjoint(state, REBOOTING)) {
            return DrainedBy.GIDWATCH;
        }
        return Collections.disjoint(state, OUT_OF_SERVICE) ? DrainedBy.NOBODY : DrainedBy.OTHER;
    }
}
