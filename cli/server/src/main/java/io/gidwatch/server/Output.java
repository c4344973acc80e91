package io.gidwatch.server;

import io.gidwatch.feed.Words;
import java.io.PrintWriter;
import java.util.List;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** The option {@code --json}, and the printing of an answer in the form that it asks for. A picocli mixin. */
public final class Output {
    @Spec(Spec.Target.MIXEE)
    private CommandSpec spec;

    @Option(names = "--json", description = "Print JSON.")
    private boolean json;

    /** {@code asJson} is a record, a list of records or a {@code JsonObject}: the text of each is JSON. */
    public void print(Object asJson, List<String> asLines) {
        PrintWriter out = spec.commandLine().getOut();
        if (json) {
            out.println(asJson);
        } else {
            asLines.forEach(line -> out.println(Words.printable(line)));
        }
    }
}
