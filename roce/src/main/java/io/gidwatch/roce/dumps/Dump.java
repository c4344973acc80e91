package io.gidwatch.roce.dumps;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.gidwatch.roce.check.Host;
import io.gidwatch.roce.check.Remark;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.Reader;
import java.util.List;

/**
 * The GID tables in a paste of {@code show_gids} or {@code ibv_devinfo -v}.
 *
 * @param hosts at least one. Only a host that is alone in its file can lack a name
 * @param remarks what could not be read, or does not add up
 */
public record Dump(List<Host> hosts, List<Remark> remarks) {
    private static final long MOST_CHARACTERS = 1L << 30;
    private static final int LONGEST_LINE = 1 << 20;

    /** Reads UTF-8 text to its end. {@code file} is the name for messages. */
    public static Dump read(String file, InputStream bytes) throws IOException, DumpException {
        Paste paste = new Paste(file);
        Reader text = new InputStreamReader(bytes, UTF_8);
        char[] buffer = new char[8192];
        StringBuilder line = new StringBuilder();
        long total = 0;
        char previous = ' ';
        for (int count = text.read(buffer); count >= 0; count = text.read(buffer)) {
            int start = 0;
            for (int at = 0; at < count; at++) {
                char c = buffer[at];
                if (c == '\0') {
                    throw new DumpException(
                            file + " is not text. If it is compressed, unpack it; if UTF-16, save it as UTF-8.");
                } else if (c == '\r' || c == '\n') {
                    if (c == '\r' || previous != '\r') {
                        paste.read(line.append(buffer, start, at - start).toString());
                    }
                    line.setLength(0);
                    start = at + 1;
                }
                previous = c;
            }
            line.append(buffer, start, count - start);
            total += count;
            if (line.length() > LONGEST_LINE || total > MOST_CHARACTERS) {
                throw new DumpException(file + " is too large for a dump: the limits are 1 GiB, and 1 MiB a line.");
            }
        }
        paste.read(line.toString());
        return paste.finish();
    }
}
