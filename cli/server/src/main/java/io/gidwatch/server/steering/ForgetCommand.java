package io.gidwatch.server.steering;

import io.gidwatch.feed.Words;
import io.gidwatch.schemas.Command;
import io.gidwatch.schemas.CommandKind;
import java.util.List;
import picocli.CommandLine;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@CommandLine.Command(
        name = "forget",
        description = "Drop retired nodes and resolve their incidents. A node whose watcher still runs comes back.")
public final class ForgetCommand implements Runnable {
    @Mixin
    private Order order;

    @Parameters(arity = "1..*", paramLabel = "NODES", description = "Host lists, such as 'gpu[01-16]'.")
    private List<String> nodes = List.of();

    @Override
    public void run() {
        order.give(
                Command.newBuilder().setKind(CommandKind.FORGET),
                nodes,
                forget -> "forgot " + Words.ofNodes(forget.getNodes()) + ". Any drain stays in the scheduler.");
    }
}
