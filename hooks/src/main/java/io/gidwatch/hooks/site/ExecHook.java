package io.gidwatch.hooks.site;

import static com.google.common.base.Preconditions.checkArgument;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.gidwatch.hooks.process.Program;
import io.gidwatch.hooks.scheduler.SchedulerException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeoutException;

/** A program that reads a request on its standard input. Its arguments and environment hold nothing of the request. */
final class ExecHook implements Hook {
    /** EX_NOPERM of sysexits.h, with which no shell or interpreter ends by accident. */
    private static final int REFUSED = 77;

    private final List<String> command;
    private final Duration timeout;

    ExecHook(List<String> command, Duration timeout) {
        Path program = Path.of(command.get(0));
        checkArgument(
                program.getParent() == null || (Files.isRegularFile(program) && Files.isExecutable(program)),
                "hook.command starts with '%s', which is not a file that this user can run. "
                        + "Check its path and mode, and give each argument as an item of its own",
                program);
        this.command = List.copyOf(command);
        this.timeout = timeout;
    }

    @Override
    public Answer call(Request request) throws SchedulerException {
        Program.Exit exit;
        try {
            exit = Program.run(
                    new ProcessBuilder(command), (request.json() + "\n").getBytes(UTF_8), timeout, MOST_BYTES);
        } catch (IOException e) {
            throw SchedulerException.unreachable(e.getMessage() + ". Check hook.command.");
        } catch (TimeoutException e) {
            throw SchedulerException.unreachable(
                    "The hook did not end within %d s, and was killed.".formatted(timeout.toSeconds()));
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw SchedulerException.unreachable("gidwatch stopped while the hook ran.");
        }
        if (exit.status() == 0) {
            return new Answer(false, exit.output(), exit.whole());
        }
        // The last line, since that is where a stack trace says what went wrong.
        String said = (exit.errors().isBlank() ? exit.output() : exit.errors()).strip();
        String lastLine = said.substring(said.lastIndexOf('\n') + 1);
        if (exit.status() == REFUSED) {
            return new Answer(true, lastLine, true);
        }
        throw SchedulerException.unreachable(
                "The hook ended with status " + exit.status() + "." + Hook.quote(lastLine));
    }
}
