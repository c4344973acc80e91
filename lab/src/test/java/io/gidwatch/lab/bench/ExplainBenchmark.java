package io.gidwatch.lab.bench;

import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDateTime;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Locale;
import java.util.Random;

/**
 * Times {@code ./gidwatch explain} beside grep, on two simulated logs of a job with 4,096 ranks. One line in each gives
 * the cause, and a run that misses it fails. It takes the size in megabytes.
 */
public final class ExplainBenchmark {
    private static final int NODES = 512;
    private static final int GPUS = 8;
    private static final int CULPRIT = 317;

    private final Random random = new Random(1);
    private String now = "";
    private int step;

    private ExplainBenchmark() {}

    public static void main(String[] args) throws IOException, InterruptedException {
        long bytes = 1_000_000L * (args.length == 0 ? 1000 : Integer.parseInt(args[0]));
        Timing.run(List.of("./gidwatch", "explain", "--version"), "gidwatch");
        for (int percentErrors : List.of(0, 90)) {
            Path log = Files.createTempFile("explain-benchmark", ".log");
            try {
                new ExplainBenchmark().write(log, bytes, percentErrors);
                System.out.println(percentErrors == 0 ? "NCCL INFO and training output" : "Errors from every rank");
                Timing.time(log, "[\"gpu" + CULPRIT + "\"]", "./gidwatch", "explain", "--json");
                Timing.time(log, "1", "grep", "-c", "No data available");
                Timing.time(log, "", "grep", "-cE", "NCCL WARN|UCX +ERROR|Error: |out of memory|async event");
            } finally {
                Files.delete(log);
            }
        }
    }

    private void write(Path log, long bytes, int percentErrors) throws IOException {
        LocalDateTime time = LocalDateTime.of(2026, 3, 9, 10, 0);
        DateTimeFormatter format = DateTimeFormatter.ofPattern("yyyy-MM-dd HH:mm:ss", Locale.ROOT);
        try (Writer out = Files.newBufferedWriter(log)) {
            for (long written = 0, lines = 0; written < bytes; lines++) {
                if (lines % 1000 == 0) {
                    now = format.format(time.plusSeconds(lines / 1000));
                }
                int rank = lines < NODES * GPUS ? (int) lines : random.nextInt(NODES * GPUS);
                String line = lines < NODES * GPUS
                        ? start(rank)
                        : random.nextInt(100) < percentErrors ? error(rank) : noise(rank);
                out.append(line).append('\n');
                written += line.length() + 1;
            }
            out.write(nccl(CULPRIT * GPUS) + modify("61 No data available", 0, "::", gid(0)) + "\n");
        }
    }

    private String start(int rank) {
        int node = rank / GPUS;
        return nccl(rank) + "NCCL INFO NET/IB : Using [0]mlx5_0:1/RoCE [1]mlx5_1:1/RoCE [RO]; OOB eth0:" + socket(node)
                + "<0>";
    }

    private String noise(int rank) {
        int n = random.nextInt(1 << 20);
        return switch (random.nextInt(8)) {
            case 0 ->
                rank + ": [" + now + "] iteration " + step++ / 100 + "/ 500000 | consumed samples: " + n
                        + " | elapsed time per iteration (ms): 8123.4 | lm loss: 2.1" + n + " | grad norm: 0.412";
            case 1 -> rank + ": \u001b[32mEpoch 3\u001b[0m:  41%|████      | " + n + "/1048576 [02:10<03:14, 1.20it/s]";
            case 2, 3 ->
                nccl(rank) + "NCCL INFO Channel " + n % 16 + "/0 : " + rank + "[0] -> " + n % 4096
                        + "[0] [send] via NET/IB/" + rank % GPUS + "/GDRDMA";
            default ->
                nccl(rank) + "NCCL INFO AllReduce: opCount " + Integer.toHexString(n)
                        + " sendbuff 0x7f31c0200000 recvbuff 0x7f31c0200000 count 2097152 datatype 9 op 0 root 0 comm"
                        + " 0x55d0c3a1 [nranks=4096] stream 0x55d0c2f0";
        };
    }

    private String error(int rank) {
        int peer = (rank + GPUS * (random.nextBoolean() ? 1 : NODES - 1)) % (NODES * GPUS);
        return switch (random.nextInt(8)) {
            case 0 -> nccl(rank) + modify("22 Invalid argument", rank, gid(rank), "::");
            case 1 ->
                rank + ": [rank" + rank + "]: torch.distributed.DistBackendError: NCCL error in: NCCLUtils.cpp:94,"
                        + " remote process exited or there was a network error, NCCL version 2.27.5";
            default ->
                nccl(rank) + "transport/net_ib.cc:2451 NCCL WARN NET/IB: Got completion from peer "
                        + socket(peer / GPUS) + "<" + (32768 + random.nextInt(28000)) + "> with status="
                        + (random.nextInt(4) == 0 ? 12 : 5) + " opcode=" + random.nextInt(32768)
                        + " len=0 vendor err 129 (Recv) localGid " + gid(rank) + " remoteGids" + gid(peer)
                        + " hca mlx5_"
                        + rank % GPUS;
        };
    }

    private static String modify(String error, int rank, String local, String remote) {
        return "misc/ibvwrap.cc:309 NCCL WARN Call to ibv_modify_qp failed with " + error + ", on dev mlx5_"
                + rank % GPUS + ":1, curr state INIT, next state RTR, local GID index 3, local GID " + local
                + ", remote GID " + remote;
    }

    private String nccl(int rank) {
        int pid = 41000 + rank % GPUS;
        return rank + ": [" + now + "] gpu" + rank / GPUS + ":" + pid + ":" + (pid + 90) + " [" + rank % GPUS + "] ";
    }

    private static String gid(int rank) {
        int node = rank / GPUS;
        return "::ffff:10." + (100 + rank % GPUS) + "." + node / 256 + "." + node % 256;
    }

    private static String socket(int node) {
        return "10.9." + node / 256 + "." + node % 256;
    }
}
