package io.gidwatch.lab.kernel;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.common.base.Joiner;
import com.google.common.util.concurrent.Futures;
import io.gidwatch.roce.GidTable;
import io.gidwatch.schemas.NetlinkEvent;
import io.gidwatch.watcher.kernel.Census;
import io.gidwatch.watcher.kernel.Inspection;
import io.gidwatch.watcher.kernel.Kernel;
import io.gidwatch.watcher.kernel.PortReading;
import io.gidwatch.watcher.kernel.Signal;
import io.gidwatch.watcher.linux.LinuxKernel;
import io.gidwatch.watcher.node.WatcherSettings;
import io.gidwatch.watcher.profile.Comparison;
import io.gidwatch.watcher.profile.Expected;
import io.gidwatch.watcher.profile.Profile;
import io.gidwatch.watcher.profile.ProfileSettings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * A bare {@link LinuxKernel} in the guest, which prints its signals and answers questions as lines. Between questions
 * its worker thread is blocked.
 */
final class Probe implements AutoCloseable {
    /** Runs a class of these tests in the guest. */
    static final String JAVA =
            "java $JAVA_OPTS -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -cp %1$s/lab/target/test-classes:$(<%1$s/cli/node/target/classpath)"
                    .formatted(Guest.ROOT);

    private final Guest guest;
    private final String pipes;
    private final Guest.Command process;

    /** Starts it under a wrapper command such as {@code env} or {@code unshare}, if one is given. */
    Probe(Guest guest, String wrapper) {
        this.guest = guest;
        pipes = guest.run("cd $(mktemp -d); chmod 755 .; mkfifo -m 666 question answer; pwd");
        process = guest.start("exec %s %s '%s' %s".formatted(wrapper, JAVA, InGuest.class.getName(), pipes))
                .awaitOutput("listening");
    }

    int pid() {
        return process.pid();
    }

    /** The question is {@code ports}, {@code holders}, {@code settings} or {@code blindSpots}. */
    List<String> ask(String question) {
        return guest.run("cd %s; echo %s >question; cat answer".formatted(pipes, question))
                .lines()
                .toList();
    }

    void awaitAnswer(String question, Consumer<List<String>> check) {
        await().atMost(Guest.PATIENCE).untilAsserted(() -> check.accept(ask(question)));
    }

    /** All signals so far. */
    List<String> signals() {
        return process.output().lines().toList();
    }

    /** Runs a command, waits for a signal, and returns all that came since the command began. */
    List<String> signalsOf(String command, String last) {
        int before = signals().size();
        guest.run(command);
        await().atMost(Guest.PATIENCE)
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
                case "settings" -> settings(kernel);
                default -> kernel.blindSpots();
            };
        }

        /** Each setting of a profile that states them all, and what becomes of gpu0's address. */
        private static List<String> settings(Kernel kernel) {
            WatcherSettings settings = new WatcherSettings();
            ProfileSettings stated = settings.profile;
            stated.portCount = 1;
            stated.gids = List.of(Expected.Slot.LINK_LOCAL, Expected.Slot.IPV4);
            stated.linkLayer = Expected.LinkLayer.ETHERNET;
            stated.rateGbps = 400.0;
            stated.mtu = 9000;
            stated.ecn = true;
            stated.cnpDscp = 48;
            stated.cnpPriority = 6;
            stated.pfc = List.of(3);
            stated.trust = Expected.Trust.DSCP;
            stated.tos = 106;
            Profile profile = settings.siteProfile();
            Inspection found = Futures.getUnchecked(kernel.inspect(kernel.ports(), profile, Set.of("gpu0")));
            return Stream.concat(
                            profile.compare(found.ports(), found.complete()).stream()
                                    .map(InGuest::line),
                            Stream.of(found.onCarrierLoss().toString()))
                    .toList();
        }

        private static String line(Comparison comparison) {
            if (comparison instanceof Comparison.Differs differs) {
                return differs.what() + ". " + differs.remedy();
            }
            return comparison.setting().key()
                    + (comparison instanceof Comparison.NotChecked not ? " not checked: " + not.why() : " as expected");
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
