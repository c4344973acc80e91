package io.gidwatch.server.steering;

import io.gidwatch.feed.Words;
import io.gidwatch.node.BadInputException;
import io.gidwatch.schemas.Command;
import io.gidwatch.schemas.CommandKind;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import picocli.CommandLine;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@CommandLine.Command(
        name = "pause",
        description =
                "Stop draining, requeueing and releasing for a time, as for maintenance. Faults are still recorded.")
public final class PauseCommand implements Runnable {
    private static final Duration LONGEST = Duration.ofDays(30);

    @Mixin
    private Order order;

    @Parameters(paramLabel = "NODES", description = "Host lists, such as 'gpu[01-16]'. Default: every node.")
    private List<String> nodes = List.of();

    @Option(
            names = "--for",
            paramLabel = "TIME",
            description = "How long, such as 30m or 2h; at most 30d. Default: 1h.")
    private Duration lasting = Duration.ofHours(1);

    @Option(names = "--reason", paramLabel = "TEXT", required = true, description = "Why, for whoever is on call.")
    private String reason = "";

    @Override
    public void run() {
        if (lasting.isZero() || lasting.compareTo(LONGEST) > 0) {
            throw new BadInputException("--for must be more than 0s and at most 30d. For longer, set mode: observe.");
        }
        order.give(
                Command.newBuilder()
                        .setKind(CommandKind.PAUSE)
                        .setUntil(Instant.now().plus(lasting))
                        .setReason(reason),
                nodes,
                pause -> "paused " + Words.ofPause(pause));
    }
}
