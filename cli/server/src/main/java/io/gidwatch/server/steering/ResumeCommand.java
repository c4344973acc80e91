package io.gidwatch.server.steering;

import io.gidwatch.feed.Words;
import io.gidwatch.schemas.Command;
import io.gidwatch.schemas.CommandKind;
import java.util.List;
import picocli.CommandLine;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@CommandLine.Command(name = "resume", description = "End pauses early. Faults that still last are then acted on.")
public final class ResumeCommand implements Runnable {
    @Mixin
    private Order order;

    @Parameters(
            paramLabel = "NODES",
            description = "Host lists to take out of the pauses that name them. Default: end every pause.")
    private List<String> nodes = List.of();

    @Override
    public void run() {
        order.give(
                Command.newBuilder().setKind(CommandKind.RESUME),
                nodes,
                resume -> resume.getNodes().isEmpty()
                        ? "nothing is paused now"
                        : "no pause now names " + Words.ofNodes(resume.getNodes()));
    }
}
