package io.gidwatch.watcher.network;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import java.util.Collection;
import java.util.List;
import java.util.regex.Pattern;

/** Writes the shell text of a remedy. It has no here-document, so it still works when it is indented. */
final class Remedy {
    private static final Pattern PLAIN = Pattern.compile("[\\w/.=:+%-]+");

    private Remedy() {}

    /** A drop-in's name, made to sort after these, so that it has the last word. */
    static String nameAfter(Collection<String> rivals, String own) {
        String name = "zz-" + own + ".conf";
        for (String rival : rivals) {
            if (rival.compareTo(name) > 0) {
                name = rival.substring(0, rival.length() - ".conf".length()) + "_" + own + ".conf";
            }
        }
        return name;
    }

    /** Whatever root's umask is, the file is readable by all: systemd-networkd does not run as root. */
    static String write(String folder, String name, List<String> lines) {
        return """
                (umask 022 && mkdir -p %s &&
                  printf '%%s\\n' %s >%s)""".formatted(
                quote(folder), lines.stream().map(Remedy::quote).collect(joining(" ")), quote(folder + "/" + name));
    }

    /** One word for bash, with no character in it that a terminal would act on. */
    static String quote(String word) {
        if (PLAIN.matcher(word).matches()) {
            return word;
        }
        StringBuilder quoted = new StringBuilder("'");
        for (byte each : word.getBytes(UTF_8)) {
            if (each == '\'') {
                quoted.append("'\\''");
            } else if (each < ' ' || each > '~') {
                quoted.append("'$'\\x%02x''".formatted(each));
            } else {
                quoted.append((char) each);
            }
        }
        return quoted.append('\'').toString();
    }
}
