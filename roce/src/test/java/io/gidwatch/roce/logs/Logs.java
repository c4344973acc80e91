package io.gidwatch.roce.logs;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.gidwatch.roce.Gid;
import io.gidwatch.roce.GidEntry;
import io.gidwatch.roce.GidTable;
import io.gidwatch.roce.check.Host;
import io.gidwatch.roce.check.Port;
import java.io.IOException;
import java.io.StringReader;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.stream.IntStream;

/** Writes log lines about an invented cluster, in which host nN has the address 10.1.0.N on mlx5_0. */
final class Logs {
    static final String GID_CHANGE = "Got non-fatal async event: GID table changed(18)";
    static final String PORT_DOWN = "Got non-fatal async event: port error(10)";
    static final String PORT_UP = "Got non-fatal async event: port active(9)";

    private Logs() {}

    static String warn(int node, String text) {
        return "n" + node + ":410:455 [0] transport/net_ib.cc:212 NCCL WARN " + text;
    }

    static String info(int node, String text) {
        return "n" + node + ":410:410 [0] NCCL INFO " + text;
    }

    static String using(int node) {
        return info(node, "NET/IB : Using [0]mlx5_0:1/RoCE [RO]; OOB eth0:10.9.0." + node + "<0>");
    }

    static String pin(int node, int index) {
        return info(node, "NCCL_IB_GID_INDEX set by environment to " + index + ".");
    }

    static String gid(int node) {
        return "::ffff:10.1.0." + node;
    }

    static String modify(int node, String error, String local, String remote) {
        return warn(
                node,
                "Call to ibv_modify_qp failed with " + error + ", on dev mlx5_0:1, curr state INIT, next state RTR,"
                        + " local GID index 3, local GID " + local + ", remote GID " + remote);
    }

    static String emptySlot(int node) {
        return modify(node, "61 No data available", "::", gid(1));
    }

    static String completion(int node, int peer, int status) {
        return warn(
                node,
                "NET/IB: Got completion from peer 10.9.0." + peer + "<40112> with status=" + status
                        + " opcode=0 len=0 vendor err 129 (Recv) localGid " + gid(node) + " remoteGids" + gid(peer)
                        + " hca mlx5_0");
    }

    static String retries(int node, int peer) {
        return completion(node, peer, 12);
    }

    static String event(int node, String text) {
        return warn(node, "NET/IB : mlx5_0:1 " + text);
    }

    static String at(String time, String line) {
        return "[2026-03-09 " + time + "] " + line;
    }

    static String steps(int from, int to) {
        return IntStream.rangeClosed(from, to)
                .mapToObj(step -> "step " + step + " | loss 2.31")
                .collect(joining("\n"));
    }

    /** A ConnectX table whose RoCE v2 GID is at an index. */
    static Host table(String host, int node, int index) {
        Gid linkLocal = Gid.parse("fe80::" + node);
        Gid address = Gid.parse(gid(node));
        GidTable table = new GidTable(List.of(
                new GidEntry(0, linkLocal, 1, "eth2", 0),
                new GidEntry(1, linkLocal, 2, "eth2", 0),
                new GidEntry(2, address, 1, "eth2", 0),
                new GidEntry(index, address, 2, "eth2", 0)));
        return new Host(
                host.isEmpty() ? null : host,
                List.of(new Port("mlx5_0", 1, true, Port.State.UNKNOWN, "eth2", table, true)));
    }

    static Diagnosis explain(String... lines) {
        return explain(List.of(), lines);
    }

    static Diagnosis explain(List<Host> dumped, String... lines) {
        JobLog log = files(String.join("\n", lines));
        log.addTables("gids.txt", dumped);
        return log.diagnose();
    }

    static JobLog files(String... texts) {
        JobLog log = new JobLog();
        try {
            for (int i = 0; i < texts.length; i++) {
                log.read("rank" + i + ".log", new StringReader(texts[i]));
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return log;
    }

    static void assertAnswer(Diagnosis diagnosis, Cause cause, String... suspects) {
        assertThat(diagnosis.cause()).as(diagnosis.toString()).isEqualTo(cause);
        assertThat(diagnosis.suspectHosts()).as(diagnosis.toString()).containsExactly(suspects);
    }
}
