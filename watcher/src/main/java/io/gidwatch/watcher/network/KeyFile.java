package io.gidwatch.watcher.network;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Pattern;

/** Assignments under {@code [sections]}, in order. Both managers let keys and sections repeat, and heed their case. */
record KeyFile(List<Entry> entries) {
    private static final Pattern COMMENT = Pattern.compile("(?m)^[ \\t]*[#;].*\\R?");
    private static final Pattern CONTINUATION = Pattern.compile("(?<!\\\\)\\\\\\R");

    /** Before the first heading, the section is empty. */
    record Entry(String file, String section, String key, String value) {
        boolean is(String wantedSection, String wantedKey) {
            return section.equals(wantedSection) && key.equals(wantedKey);
        }

        /** Empty if the value is no boolean. */
        Optional<Boolean> truth() {
            return switch (value.toLowerCase(Locale.ROOT)) {
                case "1", "yes", "y", "true", "t", "on" -> Optional.of(true);
                case "0", "no", "n", "false", "f", "off" -> Optional.of(false);
                default -> Optional.empty();
            };
        }

        @Override
        public String toString() {
            return "%s sets %s=%s".formatted(file, key, value);
        }
    }

    /** The files one after the other. One that is absent is empty. */
    static KeyFile read(Tree tree, List<String> files) throws IOException {
        List<Entry> entries = new ArrayList<>();
        for (String file : files) {
            String text = COMMENT.matcher(tree.text(file).orElse("")).replaceAll("");
            String section = "";
            for (String line : CONTINUATION
                    .matcher(text)
                    .replaceAll(" ")
                    .lines()
                    .map(String::strip)
                    .toList()) {
                int equals = line.indexOf('=');
                if (line.startsWith("[") && line.endsWith("]")) {
                    section = line.substring(1, line.length() - 1);
                } else if (equals > 0) {
                    String key = line.substring(0, equals).strip();
                    entries.add(new Entry(
                            file, section, key, line.substring(equals + 1).strip()));
                }
            }
        }
        return new KeyFile(entries);
    }

    List<Entry> all(String section, String key) {
        return entries.stream().filter(entry -> entry.is(section, key)).toList();
    }

    Optional<Entry> last(String section, String key) {
        return all(section, key).stream().reduce((earlier, later) -> later);
    }

    /** The last value, or the empty text. */
    String value(String section, String key) {
        return last(section, key).map(Entry::value).orElse("");
    }

    boolean isTrue(String section, String key) {
        return last(section, key).flatMap(Entry::truth).orElse(false);
    }
}
