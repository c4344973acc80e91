package io.gidwatch.lab.kernel;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.common.base.Joiner;
import io.gidwatch.roce.GidTable;
import io.gidwatch.schemas.NetlinkEvent;
import io.gidwatch.watcher.kernel.Census;
import io.gidwatch.watcher.kernel.Kernel;
import io.gidwatch.watcher.kernel.PortReading;
import io.gidwatch.watcher.kernel.Signal;
import io.gidwatch.watcher.linux.LinuxKernel;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * A bare {@link LinuxKernel} in the guest, which prints its signals and answers questions as lines. Between questions
 * its worker thread is blocked.
 */
final class Probe implements AutoCloseable {
    private final Guest guest;
    private final String pipes;
    private final Guest.Command process;

    /** Starts it under a wrapper command such as {@code env} or {@code unshare}, if one is given. */
    Probe(Guest guest, String wrapper) {
        this.guest = guest;
        pipes = guest.run("cd $(mktemp -d); chmod 755 .; mkfifo -m 666 question answer; pwd");
        process = guest.start(
                        "exec %s java -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -cp %2$s/lab/target/test-classes:$(<%2$s/cli/node/target/classpath) '%3$s' %4$s"
                                .formatted(wrapper, Guest.ROOT, InGuest.class.getName(), pipes))
                .awaitOutput("listening");
    }

    int pid() {
        return process.pid();
    }

    /** The question is {@code ports}, {@code holders} or {@code blindSpots}. */
    List<String> ask(String question) {
        return guest.run("cd %s; echo %s >question; cat answer".formatted(pipes, question))
                .lines()
                .toList();
    }

    void awaitAnswer(String question, Consumer<List<String>> check) {
        await().atMost(Duration.ofMinutes(1)).untilAsserted(() -> check.accept(ask(question)));
    }

    /** All signals so far. */
    List<String> signals() {
        return process.output().lines().toList();
    }

    /** Runs a command, waits for a signal, and returns all that came since the command began. */
    List<String> signalsOf(String command, String last) {
        int before = signals().size();
        guest.run(command);
        await().atMost(Duration.ofMinutes(1))
                .untilAsserted(() -> assertThat(signals().stream().skip(before)).contains(last));
        return signals().stream().skip(before).toList();
    }

    @Override
    public void close() {
        process.close();
    }

    /** The guest's side. */
    static final class InGuest {
        private InGuest() {}

        public static void main(String[] arguments) throws IOException {
            Path pipes = Path.of(arguments[0]);
            try (Kernel kernel = new LinuxKernel()) {
                kernel.listen(signal -> System.out.println(line(signal)));
                System.out.println("listening");
                while (true) {
                    String question =
                            Files.readString(pipes.resolve("question")).strip();
                    Files.write(pipes.resolve("answer"), answer(kernel, question));
                }
            }
        }

        private static List<String> answer(Kernel kernel, String question) {
            return switch (question) {
                case "ports" -> kernel.ports().stream().map(InGuest::line).toList();
                case "holders" -> lines(kernel.holders());
                default -> kernel.blindSpots();
            };
        }

        private static String line(Signal signal) {
            if (signal instanceof Signal.Netlink netlink) {
                NetlinkEvent event = netlink.event();
                return words(event.getNetdev(), event.getKind(), event.getValue(), new TreeSet<>(netlink.portIds()));
            }
            return signal.toString();
        }

        private static String line(PortReading port) {
            GidTable table = port.table();
            String slots = table == null
                    ? "unread"
                    : table.entries().stream()
                            .map(slot ->
                                    "%d=%s,v%d,%s".formatted(slot.index(), slot.gid(), slot.version(), slot.netdev()))
                            .collect(joining(" "));
            return words(
                    port.name().getId(),
                    port.name().getDevice(),
                    port.roce() ? "RoCE" : "other",
                    port.up() ? "up" : "down",
                    slots);
        }

        private static List<String> lines(Census census) {
            Stream<String> holders = census.holdings().stream()
                    .map(holder -> words(
                            holder.portId(),
                            holder.pid(),
                            holder.command(),
                            "sound=" + holder.sound().size(),
                            "failed=" + holder.failed().size(),
                            holder.attempt() == null
                                    ? null
                                    : holder.attempt().getId() + "#"
                                            + holder.attempt().getRestarts(),
                            new TreeMap<>(holder.settings())));
            return Stream.concat(holders, census.complete() ? Stream.empty() : Stream.of("incomplete"))
                    .toList();
        }

        private static String words(Object... words) {
            return Joiner.on(' ').skipNulls().join(words);
        }
    }
}
