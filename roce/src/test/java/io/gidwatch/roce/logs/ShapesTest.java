package io.gidwatch.roce.logs;

import static io.gidwatch.roce.logs.Logs.GID_CHANGE;
import static io.gidwatch.roce.logs.Logs.PORT_DOWN;
import static io.gidwatch.roce.logs.Logs.assertAnswer;
import static io.gidwatch.roce.logs.Logs.at;
import static io.gidwatch.roce.logs.Logs.completion;
import static io.gidwatch.roce.logs.Logs.emptySlot;
import static io.gidwatch.roce.logs.Logs.event;
import static io.gidwatch.roce.logs.Logs.explain;
import static io.gidwatch.roce.logs.Logs.gid;
import static io.gidwatch.roce.logs.Logs.info;
import static io.gidwatch.roce.logs.Logs.modify;
import static io.gidwatch.roce.logs.Logs.pin;
import static io.gidwatch.roce.logs.Logs.retries;
import static io.gidwatch.roce.logs.Logs.steps;
import static io.gidwatch.roce.logs.Logs.table;
import static io.gidwatch.roce.logs.Logs.using;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertTimeoutPreemptively;

import com.google.common.base.Splitter;
import io.gidwatch.roce.check.Host;
import io.gidwatch.roce.logs.Diagnosis.Fold;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What launchers, terminals and other processes do to a line must not change its meaning. */
class ShapesTest {
    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                " 12: ",
                "[rank12]:",
                "[default3]:",
                "[1,12]<stdout>:",
                "[pod/job-worker-3/main] ",
                "login1: ",
                "2026-03-09T10:00:00.123456789Z ",
                "2026-03-09T10:00:00 [0] ",
                "[2026-03-09 10:00:00] ",
                "Mar  9 10:00:00 [3] ",
                "[train.py:120] ",
                " 41%|####  | 41/100 [00:10<00:14]\r",
                "\u001b[36m(Worker pid=410)\u001b[0m ",
                "loss=2.31",
                "\ufeff"
            })
    void aPrefixChangesNothing(String prefix) {
        assertAnswer(explain(prefix + emptySlot(7)), Cause.GID, "n7");
    }

    @Test
    void aColourCodeInsideAPhraseChangesNothing() {
        assertAnswer(explain(emptySlot(7).replace("failed", "\u001b[1;31mfailed\u001b[0m")), Cause.GID, "n7");
    }

    @Test
    void noBreakSpacesChangeNothing() {
        assertAnswer(explain(emptySlot(7).replace(' ', '\u00a0')), Cause.GID, "n7");
    }

    @Test
    void linesAreNumberedAsGrepNumbersThem() {
        assertThat(explain("a\r\n\r\nb\rc\r", emptySlot(7)).evidence())
                .extracting(Fold::line)
                .containsExactly(4L);
    }

    @Test
    void aLineIsMendedAtAnyWidthOfTerminal() {
        String timeout = modify(1, "110 Connection timed out", gid(1), gid(22));
        for (int width = 40; width < 240; width++) {
            for (String line : List.of(timeout, emptySlot(7), completion(1, 22, 4), event(22, PORT_DOWN))) {
                String wrapped = String.join("\n", Splitter.fixedLength(width).split(line));
                String after = "RuntimeError: NCCL error: unhandled system error";

                assertThat(explain(wrapped, after).summary())
                        .as(wrapped)
                        .isEqualTo(explain(line, after).summary());
            }
        }
    }

    @Test
    void aLineIsMendedAtAnySpace() {
        String line = modify(1, "110 Connection timed out", gid(1), gid(22));
        for (int space = line.indexOf(' ', line.indexOf(']')); space > 0; space = line.indexOf(' ', space + 1)) {
            String wrapped = line.substring(0, space) + "\n" + line.substring(space + 1);

            assertThat(explain(wrapped).summary())
                    .as(wrapped)
                    .isEqualTo(explain(line).summary());
        }
    }

    @Test
    void twoProcessesOnOneLineKeepTheirOwnMessages() {
        assertAnswer(explain(retries(1, 2) + " " + emptySlot(7)), Cause.GID, "n7");
        assertAnswer(explain(modify(1, "22 Invalid argument", gid(1), "::") + emptySlot(7)), Cause.GID, "n7");
        assertAnswer(explain(info(1, "Channel 00/0 : 0[0] -> 1[1] via NET/IB/0") + emptySlot(7)), Cause.GID, "n7");
        assertAnswer(explain(emptySlot(7) + info(1, "Connected all rings")), Cause.GID, "n7");
    }

    @Test
    void aMessageIsFoundAnywhereInALineOfMegabytes() {
        for (int length : List.of(7_000, 8_100, 8_190, 65_500, 3_000_000)) {
            Diagnosis diagnosis = explain("x".repeat(length) + " " + emptySlot(7) + " " + "y".repeat(100_000));

            assertAnswer(diagnosis, Cause.GID, "n7");
            assertThat(diagnosis.evidence().get(0).text()).hasSizeLessThan(500).contains("ibv_modify_qp");
        }
    }

    @Test
    void anAddressThatWasCutShortIsNotTakenForAnEmptyOne() {
        assertThat(explain(modify(1, "110 Connection timed out", gid(1), "::…")).cause())
                .isEqualTo(Cause.FABRIC);
    }

    @Test
    void mangledLogsNeverCrashOrHang() {
        List<String> lines = List.of(
                emptySlot(1),
                retries(2, 1),
                using(1),
                pin(1, 3),
                event(1, GID_CHANGE),
                at("10:00:00", event(2, PORT_DOWN)),
                modify(2, "22 Invalid argument", "N/A", gid(1)),
                modify(2, "110 Connection timed out", "fe80::2", "fe80::1"),
                info(1, "NET/IB: Dev 0 Port 1 qpn 61 mtu 3 GID 3 (0/100010AFFFF0000)"),
                "[1773050400.1] [n1:7:0] UCX  ERROR ibv_create_ah(dgid=::ffff:10.1.0.2 sgid_index=1) on mlx5_0 failed: Invalid argument",
                "[n1:7:0:7] Transport retry count exceeded on mlx5_0:1/RoCE (synd 0x15 vend 0x81)",
                " local address: LID 0000\n GID: " + "254:".repeat(15) + "01\nFailed to modify QP 1 to RTR",
                "3: [rank3]: ValueError: \u001b[31mno\u001b[0m",
                "srun: error: n1: task 3: Killed",
                "NCCL version 2.7.8",
                steps(1, 3));
        for (int seed = 0; seed < 3000; seed++) {
            Random random = new Random(seed);
            StringBuilder log = new StringBuilder();
            for (int i = random.nextInt(8); i >= 0; i--) {
                log.append(lines.get(random.nextInt(lines.size()))).append('\n');
            }
            for (int i = random.nextInt(8); i > 0 && !log.isEmpty(); i--) {
                int at = random.nextInt(log.length());
                String inserted = switch (random.nextInt(4)) {
                    case 0 -> "";
                    case 1 -> String.valueOf((char) random.nextInt(random.nextBoolean() ? 128 : 0x10000));
                    case 2 -> "9".repeat(random.nextInt(30));
                    default -> List.of("\n", "\r", ":", "[", "%", "\u001b[").get(random.nextInt(6));
                };
                log.replace(at, at + random.nextInt(random.nextBoolean() ? 2 : 60), inserted);
            }
            List<Host> ports = List.of(table("", 1, 4), table("n2", 2, 3)).subList(0, random.nextInt(3));

            Diagnosis diagnosis = assertTimeoutPreemptively(
                    Duration.ofMinutes(1), () -> explain(ports, log.toString()), "seed " + seed);

            assertThat(diagnosis.evidence().isEmpty()).as("seed " + seed).isEqualTo(diagnosis.cause() == Cause.NONE);
        }
    }
}
