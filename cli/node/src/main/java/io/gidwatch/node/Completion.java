package io.gidwatch.node;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import picocli.AutoComplete;
import picocli.CommandLine;

/** Writes bash completion for the packages' build. The arguments are the root command's class and the file. */
public final class Completion {
    private Completion() {}

    public static void main(String[] args) throws ClassNotFoundException, IOException {
        CommandLine command = new CommandLine(Class.forName(args[0]));
        Cli.addHelp(command);
        Path file = Path.of(args[1]).toAbsolutePath();
        Files.createDirectories(file.getParent());
        Files.writeString(file, AutoComplete.bash("gidwatch", command));
    }
}
