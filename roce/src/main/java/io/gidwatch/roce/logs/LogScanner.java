package io.gidwatch.roce.logs;

import java.io.IOException;
import java.io.Reader;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.Iterator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reads one file of a log into a tally: it parts interleaved messages, mends wrapped ones, and finds their origin. */
final class LogScanner {
    private final Lines lines;
    private final LogFile file;
    private final Tally tally;
    private final Perftest perftest = new Perftest();
    private final Deque<Lines.Line> ahead = new ArrayDeque<>();
    private String previous = "";

    LogScanner(Reader reader, LogFile file, Tally tally) {
        this.lines = new Lines(reader);
        this.file = file;
        this.tally = tally;
    }

    void scan() throws IOException {
        for (Lines.Line line = next(); line != null; line = next()) {
            Catalogue.Found found = Catalogue.find(line.text());
            if (found == null) {
                plain(line);
            } else {
                messages(line, found);
            }
            previous = line.text();
        }
    }

    private Lines.@Nullable Line next() throws IOException {
        return ahead.isEmpty() ? lines.next() : ahead.poll();
    }

    private void plain(Lines.Line line) throws IOException {
        if (line.text().contains("NCCL INFO")) {
            return;
        } else if (isBarePrefix(line.text())) {
            count(unwrapped(line.text()), line.number());
            return;
        }
        file.lookForStep(line.text());
        Message message = perftest.read(line.text());
        if (message != null) {
            Origin origin = Origin.of(line.text(), line.text().length());
            origin = origin.host().isEmpty() ? new Origin(perftest.host(), origin.task(), origin.rank()) : origin;
            tally.add(message, origin, file, line.number(), line.text(), 0);
        }
    }

    private void messages(Lines.Line line, Catalogue.Found found) throws IOException {
        String text = line.text();
        for (int cut = secondMessage(text); cut > 0; cut = secondMessage(text)) {
            count(text.substring(0, cut), line.number());
            text = text.substring(cut);
        }
        Kind kind = found.message().kind();
        if (kind.role != Kind.Role.FACT
                && (kind.isRdmaFailure() || Fields.hasAny(text, "NCCL WARN", " UCX ", "sync "))) {
            text = unwrapped(text);
        }
        if (text.length() == line.text().length()) {
            count(found, text, line.number());
        } else {
            count(text, line.number());
        }
    }

    /** Where a second process's NCCL line starts in the middle of the first's; -1 if none does. */
    private static int secondMessage(String text) {
        int first = text.indexOf("NCCL ");
        if (first < 0 || text.indexOf("NCCL ", first + 1) < 0) {
            return -1;
        }
        for (int open = text.indexOf('[', first); open >= 0; open = text.indexOf('[', open + 1)) {
            int end = Origin.ncclHostEnd(text, open);
            if (end > first) {
                return hostStart(text, end);
            }
        }
        return -1;
    }

    /** The first message may end without a space. The hosts of one job tend to have names that start alike. */
    private static int hostStart(String text, int end) {
        int start = Fields.nameStart(text, end);
        String other = Origin.of(text, start).host();
        int alike = other.length() < 2 ? -1 : text.indexOf(other.substring(0, 2), start);
        if (alike >= 0 && alike < end) {
            return alike;
        }
        while (start < end - 1 && !Character.isLetter(text.charAt(start))) {
            start++;
        }
        return start;
    }

    private String unwrapped(String text) throws IOException {
        List<String> following = new ArrayList<>();
        Iterator<Lines.Line> waiting = List.copyOf(ahead).iterator();
        while (following.size() < Unwrapping.MOST_LINES) {
            boolean fresh = !waiting.hasNext();
            Lines.Line line = fresh ? lines.next() : waiting.next();
            if (fresh && line != null) {
                ahead.add(line);
            }
            if (line == null || !Unwrapping.mayContinue(line.text())) {
                break;
            }
            following.add(line.text());
        }
        if (following.isEmpty()) {
            return text;
        }
        Unwrapping.Whole whole = Unwrapping.mend(text, following);
        for (int i = 0; i < whole.joined(); i++) {
            ahead.remove();
        }
        return whole.text();
    }

    private void count(String text, long line) {
        Catalogue.Found found = Catalogue.find(text);
        if (found != null) {
            count(found, text, line);
        }
    }

    private void count(Catalogue.Found found, String text, long line) {
        Message message = found.message();
        Origin origin = Origin.of(text, found.at());
        if (message.kind() == Kind.RANK) {
            origin = ranked(origin, text);
        }
        if (!origin.host().isEmpty()) {
            file.sawHost(origin.host());
        }
        tally.add(message, origin, file, line, text, found.at());
    }

    /** NCCL gives a rank beside its host. Torchrun's summary of failures gives the host on the line before. */
    private Origin ranked(Origin origin, String text) {
        String host = Fields.name(previous, "host      :");
        return host.isEmpty()
                ? new Origin(origin.host(), origin.task(), Fields.number(text, " rank "))
                : new Origin(Origin.shortName(host), origin.task(), Fields.number(text, "rank      :"));
    }

    /** Whether a line was wrapped before NCCL's prefix had ended. */
    private static boolean isBarePrefix(String line) {
        int open = line.lastIndexOf('[');
        return open > 0 && Origin.ncclHostEnd(line, open) > 0;
    }
}
