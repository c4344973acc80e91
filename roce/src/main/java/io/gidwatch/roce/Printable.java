package io.gidwatch.roce;

import java.util.regex.Pattern;

/** Makes anyone's text safe to show: nothing in it may start a line, steer a terminal or reverse what follows. */
public final class Printable {
    private static final Pattern UNPRINTABLE = Pattern.compile("[\\p{Cc}\\p{Cf}\\p{Cs}\\p{Zl}\\p{Zp}]");

    private Printable() {}

    /** With a space for each tab, and {@code ?} for every other control or formatting character. */
    public static String line(String text) {
        return UNPRINTABLE.matcher(text.replace('\t', ' ')).replaceAll("?");
    }
}
