package io.gidwatch.hooks.site;

import com.google.common.base.Ascii;
import com.google.common.base.CharMatcher;
import io.gidwatch.hooks.scheduler.SchedulerException;

/** A site's own program or web address. docs/hooks.md is the contract. Several threads may call it at once. */
public interface Hook {
    /** The longest answer that is read. */
    int MOST_BYTES = 16 << 20;

    /**
     * A hook's last word on a request.
     *
     * @param text what it said: a list if it was asked for one, and its reason if it refused
     * @param whole false if the text was cut short
     */
    record Answer(boolean refused, String text, boolean whole) {}

    /**
     * Makes one try.
     *
     * @throws SchedulerException as unreachable, if the hook neither did it nor refused
     */
    Answer call(Request request) throws SchedulerException;

    /** A hook's words, fit to end one line of a message; empty if it said nothing. */
    static String quote(String text) {
        String words = CharMatcher.whitespace().or(CharMatcher.javaIsoControl()).trimAndCollapseFrom(text, ' ');
        return words.isEmpty() ? "" : " It said: " + Ascii.truncate(words, 300, "...");
    }
}
