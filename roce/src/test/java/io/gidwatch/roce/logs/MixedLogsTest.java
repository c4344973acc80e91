package io.gidwatch.roce.logs;

import static io.gidwatch.roce.logs.Logs.GID_CHANGE;
import static io.gidwatch.roce.logs.Logs.PORT_DOWN;
import static io.gidwatch.roce.logs.Logs.PORT_UP;
import static io.gidwatch.roce.logs.Logs.assertAnswer;
import static io.gidwatch.roce.logs.Logs.at;
import static io.gidwatch.roce.logs.Logs.emptySlot;
import static io.gidwatch.roce.logs.Logs.event;
import static io.gidwatch.roce.logs.Logs.explain;
import static io.gidwatch.roce.logs.Logs.files;
import static io.gidwatch.roce.logs.Logs.gid;
import static io.gidwatch.roce.logs.Logs.info;
import static io.gidwatch.roce.logs.Logs.modify;
import static io.gidwatch.roce.logs.Logs.pin;
import static io.gidwatch.roce.logs.Logs.retries;
import static io.gidwatch.roce.logs.Logs.steps;
import static io.gidwatch.roce.logs.Logs.table;
import static io.gidwatch.roce.logs.Logs.using;
import static io.gidwatch.roce.logs.Logs.warn;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.gidwatch.roce.logs.Diagnosis.Fold;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Logs in which the cause has to be told from its fallout, and from what only looks like a cause. */
class MixedLogsTest {
    private static final String OUT_OF_MEMORY =
            "[rank9]: torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2 GiB";
    private static final String TIMEOUT = "[rank0]: Watchdog caught collective operation timeout: WorkNCCL(SeqNum=9)";

    private static String rank(int node, int rank, int size) {
        return info(node, "ncclCommInitRank comm 0x55 rank " + rank + " nranks " + size + " cudaDev 0 - Init COMPLETE");
    }

    @Test
    void oneEmptySlotOutweighsTheFalloutOfHundreds() {
        List<String> lines = new ArrayList<>();
        for (int node = 10; node < 250; node++) {
            lines.add(modify(node, "22 Invalid argument", gid(node), "::"));
            lines.add(modify(node, "110 Connection timed out", gid(node), gid(7)));
            lines.add(retries(node, node + 1));
        }
        lines.add(500, emptySlot(7));

        Diagnosis diagnosis = explain(lines.toArray(String[]::new));

        assertAnswer(diagnosis, Cause.GID, "n7");
        assertThat(diagnosis.evidence()).extracting(Fold::line).containsExactly(501L);
        assertThat(diagnosis.fallout()).extracting(Fold::count).containsExactly(240L, 240L, 240L);
    }

    @Test
    void aFloodTooLargeToRememberIsStillCountedAndHidesNothing() {
        String flood =
                IntStream.range(100, 30_100).mapToObj(node -> retries(node, 2)).collect(joining("\n"));

        Diagnosis diagnosis = explain(flood, emptySlot(7));

        assertAnswer(diagnosis, Cause.GID, "n7");
        assertThat(diagnosis.fallout()).extracting(Fold::count).containsExactly(30_000L);
    }

    @Test
    void whoeverIsSentAnEmptyGidIsNotTheSuspect() {
        String told = modify(1, "22 Invalid argument", gid(1), "::");

        assertAnswer(explain(told), Cause.GID);
        assertAnswer(explain(List.of(table("n1", 1, 3), table("n2", 2, 4), table("n3", 3, 3)), told), Cause.GID, "n2");
    }

    @Test
    void aPeerWithALinkLocalGidIsFoundThroughTheDumps() {
        String mixed = modify(1, "22 Invalid argument", gid(1), "fe80::2");

        assertAnswer(explain(mixed), Cause.GID);
        assertAnswer(explain(List.of(table("n2", 2, 5)), mixed), Cause.GID, "n2");
    }

    @Test
    void aPortThatWentDownIsTheCauseOfRetriesElsewhere() {
        assertAnswer(explain(event(3, PORT_DOWN), retries(1, 3), retries(2, 3)), Cause.LINK, "n3");
        assertAnswer(explain(event(3, PORT_DOWN), event(3, GID_CHANGE), retries(1, 3)), Cause.LINK, "n3");
        assertAnswer(explain(event(3, PORT_DOWN), retries(1, 3), event(3, PORT_UP)), Cause.LINK, "n3");
        assertAnswer(explain(event(3, PORT_DOWN), emptySlot(3)), Cause.LINK, "n3");
    }

    @Test
    void aShortFlapThatTookTheGidIsAGidFault() {
        String flap = String.join("\n", event(3, PORT_DOWN), event(3, GID_CHANGE), event(3, PORT_UP));

        assertAnswer(explain(flap, retries(1, 3)), Cause.GID, "n3");
        assertAnswer(explain(flap, emptySlot(3)), Cause.GID, "n3");
    }

    @Test
    void aFlapThatLeftAHoleInTheDumpIsAGidFault() {
        String[] log = {event(3, PORT_DOWN), event(3, PORT_UP), retries(1, 3)};

        assertAnswer(explain(List.of(table("n3", 3, 4)), log), Cause.GID, "n3");
        assertAnswer(explain(List.of(table("n3", 3, 3)), log), Cause.LINK, "n3");
    }

    @Test
    void aLinkFaultThatTookTheGidSaysSo() {
        assertThat(explain(event(3, PORT_DOWN), event(3, GID_CHANGE), retries(1, 3))
                        .summary())
                .contains("GID table changed")
                .doesNotContain("not a GID");
    }

    @Test
    void ofAFlapAndAGidChangeOnAnotherHostTheLaterCounts() {
        String flap = event(1, PORT_DOWN) + "\n" + event(1, PORT_UP);

        assertAnswer(explain(flap, event(2, GID_CHANGE), retries(1, 2)), Cause.GID, "n2");
        assertAnswer(explain(event(2, GID_CHANGE), flap, retries(1, 2)), Cause.LINK, "n1");
    }

    @Test
    void aGidChangeAloneIsOnlyProbableAndYieldsToASoundDumpOrAnotherRail() {
        String[] log = {event(2, GID_CHANGE), retries(1, 2)};

        assertThat(explain(log).summary()).startsWith("Probably a GID fault");
        assertThat(explain(List.of(table("n2", 2, 3)), log).cause()).isEqualTo(Cause.UNKNOWN);
        assertThat(explain(log[0].replace("mlx5_0", "mlx5_5"), log[1]).cause()).isEqualTo(Cause.UNKNOWN);
    }

    @Test
    void errno22IsNotBlamedOnSoundTablesOrOnInfiniBand() {
        String invalid = warn(1, "Call to ibv_modify_qp failed with error Invalid argument errno 22");
        String infiniBand = modify(1, "22 Invalid argument", "N/A", "N/A").replace("index 3", "index -1");

        assertAnswer(
                explain(List.of(table("n1", 1, 3), table("n2", 2, 3)), pin(1, 3), pin(2, 3), invalid), Cause.UNKNOWN);
        assertAnswer(explain(infiniBand), Cause.UNKNOWN);
    }

    @Test
    void eventsInAJobThatFinishedAreNoFailure() {
        Diagnosis diagnosis =
                explain(event(1, GID_CHANGE), event(1, PORT_DOWN), event(1, PORT_UP), steps(1, 9), "Done.");

        assertAnswer(diagnosis, Cause.NONE);
        assertThat(diagnosis.notes()).hasSize(2);
    }

    @Test
    void aGidChangeThatTheJobOutlivedIsNotBlamed() {
        assertThat(explain(event(1, GID_CHANGE), steps(1, 3), retries(1, 2)).cause())
                .isEqualTo(Cause.UNKNOWN);
        assertThat(explain(event(1, GID_CHANGE), steps(1, 2), retries(1, 2)).cause())
                .isEqualTo(Cause.GID);
        assertThat(explain(at("10:00:00", event(1, GID_CHANGE)), at("10:10:01", retries(1, 2)))
                        .cause())
                .isEqualTo(Cause.UNKNOWN);
        assertThat(explain(at("10:00:00", event(1, GID_CHANGE)), at("10:10:00", retries(1, 2)))
                        .cause())
                .isEqualTo(Cause.GID);
    }

    @Test
    void theLastOfManyGidChangesCounts() {
        assertAnswer(explain(event(1, GID_CHANGE), steps(1, 9), event(1, GID_CHANGE), retries(2, 1)), Cause.GID, "n1");
    }

    @Test
    void aGidChangeAfterTheFailureIsTheJobBeingTakenDown() {
        assertThat(explain(retries(1, 2), event(1, GID_CHANGE)).cause()).isEqualTo(Cause.UNKNOWN);
        assertThat(explain(at("10:01:00", event(2, GID_CHANGE)), at("10:00:00", retries(1, 2)))
                        .cause())
                .isEqualTo(Cause.UNKNOWN);
    }

    @Test
    void anEventOnAnotherHostOrNicIsNotBlamed() {
        String storageNic = warn(1, "NET/IB : mlx5_9:1 " + GID_CHANGE);

        assertThat(explain(event(5, GID_CHANGE), retries(1, 2), retries(2, 1)).cause())
                .isEqualTo(Cause.UNKNOWN);
        assertThat(explain(storageNic, retries(1, 2), retries(2, 1)).cause()).isEqualTo(Cause.UNKNOWN);
    }

    @Test
    void aHangAfterAGidChangeIsLikelyItsDoing() {
        assertThat(explain(event(2, GID_CHANGE), TIMEOUT).summary()).startsWith("Probably a GID fault");
    }

    @Test
    void aRankThatRanOutOfMemoryIsTheCauseOfTheOthersErrors() {
        String ranks = String.join("\n", rank(2, 9, 16), rank(1, 9, 12));

        assertAnswer(explain(ranks, event(1, GID_CHANGE), OUT_OF_MEMORY, retries(1, 2)), Cause.OTHER, "n2");
        assertAnswer(explain(retries(1, 2), "srun: error: n2: task 9: Out Of Memory"), Cause.OTHER, "n2");
    }

    @Test
    void aCrashThatNamesNoHostIsNotPutOnTheHostThatSawIt() {
        assertAnswer(explain(OUT_OF_MEMORY, retries(1, 2)), Cause.OTHER);
        assertAnswer(explain(using(2), OUT_OF_MEMORY, retries(1, 2), retries(3, 2)), Cause.OTHER, "n2");
    }

    @Test
    void anExceptionIsFoundByItsFileItsLabelOrTorchrunsSummary() {
        String crash = "ValueError: a batch is empty";

        assertAnswer(files(retries(1, 2), using(2) + "\n" + crash).diagnose(), Cause.OTHER, "n2");
        assertAnswer(explain(" 4: " + using(2), " 4: " + crash, " 0: " + retries(1, 2)), Cause.OTHER, "n2");
        assertAnswer(
                explain(
                        "[rank9]: " + crash,
                        retries(1, 2),
                        "  host      : n2.example.org",
                        "  rank      : 9 (local_rank: 1)"),
                Cause.OTHER,
                "n2");
    }

    @Test
    void crashesThatFollowANetworkErrorAreFallout() {
        String after = """
                [rank0]: torch.distributed.DistBackendError: NCCL error: remote process exited
                RuntimeError: CUDA error: unspecified launch failure
                srun: error: n5: task 4: Killed
                torch.distributed.elastic.multiprocessing.errors.ChildFailedError:
                """;

        assertAnswer(explain(event(2, GID_CHANGE), retries(1, 2), after), Cause.GID, "n2");
        assertThat(explain(retries(1, 2), after).cause()).isEqualTo(Cause.UNKNOWN);
    }

    @Test
    void anExceptionThatTrainingOutlivedIsNoFailure() {
        assertAnswer(explain(steps(1, 2), "OSError: a shard is missing", steps(3, 9)), Cause.NONE);
    }

    @Test
    void aHarmlessWarningDoesNotHideTheCause() {
        Diagnosis diagnosis = explain(
                warn(1, "NCCL/NET (shim) mismatch recommended: NCCL_NVLS_ENABLE=1 (expected unset)"),
                info(1, "libnccl-net.so: cannot open shared object file: No such file or directory"),
                emptySlot(2));

        assertAnswer(diagnosis, Cause.GID, "n2");
        assertThat(diagnosis.notes()).hasSize(2);
    }

    @Test
    void retriesAloneNameTheCommonPeerAndNoCause() {
        String errors = String.join("\n", retries(1, 4), retries(2, 4), retries(3, 4));

        assertAnswer(explain(using(4), errors), Cause.UNKNOWN, "n4");
        assertAnswer(explain(List.of(table("n4", 4, 3)), errors), Cause.UNKNOWN, "n4");
        assertAnswer(explain(errors), Cause.UNKNOWN);
        assertThat(explain(errors).summary()).contains("the host with address 10.9.0.4");
    }

    @Test
    void ucxNamesItsPeerOnASecondLine() {
        String failure = """
                [n%1$d:7:0:7] ib_mlx5_log.c:179  Transport retry count exceeded on mlx5_0:1/RoCE (synd 0x15 vend 0x81 hw_synd 0/0)
                [n%1$d:7:0:7] ib_mlx5_log.c:179  RC QP 0x1a wqe[7]: SEND --e [rqpn 0x1b dlid=0 sl=0 port=1 dgid=::ffff:10.1.0.4 sgid_index=3]""";

        assertAnswer(
                explain(List.of(table("n4", 4, 3)), failure.formatted(1), failure.formatted(2)), Cause.UNKNOWN, "n4");
    }

    @Test
    void aHoleInThePeersDumpExplainsRetries() {
        Diagnosis diagnosis = explain(List.of(table("n1", 1, 3), table("n2", 2, 4)), steps(1, 9), retries(1, 2));

        assertAnswer(diagnosis, Cause.GID, "n2");
        assertThat(diagnosis.advice().get(0)).contains("Index 3 is empty", "is at 4", "gidwatch repair");
    }

    @Test
    void aHoleOnAHostThatWasNotInvolvedExplainsNothing() {
        assertThat(explain(List.of(table("n8", 8, 4)), pin(1, 3), retries(1, 2)).cause())
                .isEqualTo(Cause.UNKNOWN);
        assertThat(explain(List.of(table("", 8, 4)), pin(1, 3), retries(1, 2)).cause())
                .isEqualTo(Cause.UNKNOWN);
    }

    @Test
    void aSoundDumpTurnsATimeoutIntoAFabricFault() {
        String timeout = warn(1, "Call to ibv_modify_qp failed with error Connection timed out errno 110");

        assertAnswer(explain(List.of(table("n1", 1, 3)), pin(1, 3), timeout), Cause.FABRIC, "n1");
        assertAnswer(explain(List.of(table("n1", 1, 3)), pin(1, 2), timeout), Cause.GID, "n1");
    }

    @Test
    void theHostThatNobodyCanReachIsTheFabricsSuspect() {
        assertAnswer(
                explain(
                        modify(1, "110 Connection timed out", gid(1), gid(3)),
                        modify(2, "110 Connection timed out", gid(2), gid(3)),
                        modify(3, "110 Connection timed out", gid(3), gid(1))),
                Cause.FABRIC,
                "n3");
    }
}
