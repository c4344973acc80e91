package io.gidwatch.roce.logs;

import java.util.List;
import java.util.OptionalDouble;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A line of a log, and its place in the story.
 *
 * @param steps how often the training step had risen in the file before it
 */
record Quote(LogFile file, long line, String text, int steps) {
    /** Ways of writing the time. Each may be in a time zone of its own, so only like is compared with like. */
    private static final List<Pattern> CLOCKS = List.of(
            Pattern.compile("\\d{4}[-/](\\d\\d)[-/](\\d\\d)T(\\d\\d):(\\d\\d):(\\d\\d(?:\\.\\d{1,9})?)"),
            Pattern.compile("\\d{4}[-/](\\d\\d)[-/](\\d\\d)[ -](\\d\\d):(\\d\\d):(\\d\\d(?:\\.\\d{1,9})?)"),
            Pattern.compile("\\b[IWEF](?:\\d{4})?(\\d\\d)(\\d\\d) (\\d\\d):(\\d\\d):(\\d\\d(?:\\.\\d{1,9})?)"),
            Pattern.compile("\\[(\\d{10}\\.\\d{1,9})]"));

    private static final int[] DAYS_BEFORE_MONTH = {0, 0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334};
    private static final double YEAR = 365 * 86_400;

    /** How many seconds later the other line was written, if both tell the time in the same way. */
    OptionalDouble secondsUntil(Quote other) {
        for (Pattern clock : CLOCKS) {
            Matcher mine = clock.matcher(text);
            Matcher theirs = clock.matcher(other.text);
            if (mine.find() && theirs.find()) {
                // Not every clock gives the year, and no job lasts half of one.
                return OptionalDouble.of(Math.IEEEremainder(seconds(theirs) - seconds(mine), YEAR));
            }
        }
        return OptionalDouble.empty();
    }

    /** Whether this line is known to be the earlier: by the clock, or else by its place in the same file. */
    boolean isBefore(Quote other) {
        double seconds = secondsUntil(other).orElse(0);
        return seconds != 0 ? seconds > 0 : file.equals(other.file) && line < other.line;
    }

    private static double seconds(Matcher time) {
        if (time.groupCount() == 1) {
            return Double.parseDouble(time.group(1));
        }
        int days = DAYS_BEFORE_MONTH[Math.min(12, Integer.parseInt(time.group(1)))] + Integer.parseInt(time.group(2));
        return ((days * 24.0 + Integer.parseInt(time.group(3))) * 60 + Integer.parseInt(time.group(4))) * 60
                + Double.parseDouble(time.group(5));
    }
}
