package io.gidwatch.node;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import io.gidwatch.watcher.node.AcceptRequests;
import io.gidwatch.watcher.node.Acceptance;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** {@code gidwatch accept}. */
@Command(name = "accept", description = "Have this node's running watcher take the present GID layout as the baseline.")
public final class AcceptCommand implements Callable<Integer> {
    private static final Duration PATIENCE = Duration.ofSeconds(10);

    @Spec
    private CommandSpec spec;

    @Mixin
    private Places places;

    @Option(names = "--json", description = "Answer in JSON: accepted, by and text.")
    private boolean json;

    @Override
    public Integer call() throws IOException, InterruptedException {
        // Only the watcher's own settings count, but a wrong --config should not pass in silence.
        places.config(NodeConfig.class);
        String by = Who.runsThis();
        Acceptance answer = ask(places.data(), by);
        PrintWriter out = spec.commandLine().getOut();
        if (json) {
            out.println(JsonNodeFactory.instance
                    .objectNode()
                    .put("accepted", answer.accepted())
                    .put("by", by)
                    .put("text", answer.text()));
        } else if (answer.accepted()) {
            out.println(answer.text());
        } else {
            throw new RefusalException(answer.text());
        }
        return answer.accepted() ? 0 : 1;
    }

    private static Acceptance ask(Path data, String by) throws IOException, InterruptedException {
        Acceptance nobody = new Acceptance(
                false,
                "Nothing was accepted. No watcher answers in " + data + ": start it, or run this as its user (sudo),"
                        + " or name its folder with --data.");
        try {
            return Files.notExists(data)
                    ? nobody
                    : new AcceptRequests(data).ask(by, PATIENCE).orElse(nobody);
        } catch (AccessDeniedException e) {
            return new Acceptance(
                    false, "Nothing was accepted. You may not write to " + data + ": run this as its owner (sudo).");
        }
    }
}
