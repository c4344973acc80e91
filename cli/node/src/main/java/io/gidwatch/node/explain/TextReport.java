package io.gidwatch.node.explain;

import static java.util.stream.Collectors.joining;

import io.gidwatch.roce.logs.Cause;
import io.gidwatch.roce.logs.Diagnosis;
import io.gidwatch.roce.logs.Diagnosis.Fold;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** A diagnosis for a person: the answer, the lines that give it, what to do, and only then the rest. */
final class TextReport {
    private static final int MOST_SUSPECTS = 8;
    private static final int MOST_HOSTS = 3;

    private TextReport() {}

    static List<String> of(Diagnosis diagnosis) {
        List<String> lines = new ArrayList<>();
        lines.add(diagnosis.summary());
        if (!diagnosis.suspects().isEmpty()) {
            lines.add((diagnosis.suspects().size() == 1 ? "Suspect: " : "Suspects: ")
                    + some(diagnosis.suspects(), MOST_SUSPECTS));
        }
        section(lines, "Deciding lines:", diagnosis.evidence().stream().flatMap(TextReport::quoted));
        section(lines, "What to do:", diagnosis.advice().stream().map(advice -> "- " + advice));
        section(
                lines,
                diagnosis.cause() == Cause.UNKNOWN ? "Other errors:" : "Fallout and other errors:",
                diagnosis.fallout().stream().map(fold -> "- " + told(fold)));
        section(
                lines,
                "Also seen:",
                diagnosis.notes().stream().map(fold -> ("- " + told(fold) + " " + fold.advice()).strip()));
        return lines;
    }

    private static void section(List<String> lines, String title, Stream<String> body) {
        List<String> indented = body.map(line -> "  " + line).toList();
        if (!indented.isEmpty()) {
            lines.add("");
            lines.add(title);
            lines.addAll(indented);
        }
    }

    private static Stream<String> quoted(Fold fold) {
        String quote = place(fold) + ": " + fold.text();
        return fold.count() == 1 ? Stream.of(quote) : Stream.of(quote, "  (" + spread(fold) + ")");
    }

    private static String told(Fold fold) {
        String meaning =
                Character.toUpperCase(fold.meaning().charAt(0)) + fold.meaning().substring(1);
        return meaning + ": " + spread(fold) + " (" + place(fold) + ").";
    }

    private static String spread(Fold fold) {
        String times = fold.count() == 1 ? "once" : String.format(Locale.ROOT, "%,d times", fold.count());
        return fold.hosts().isEmpty() ? times : times + " on " + some(fold.hosts(), MOST_HOSTS);
    }

    private static String place(Fold fold) {
        return fold.file() + ":" + fold.line();
    }

    private static String some(List<?> all, int most) {
        return all.stream().limit(most).map(Object::toString).collect(joining(", "))
                + (all.size() > most ? String.format(Locale.ROOT, " and %,d more", all.size() - most) : "");
    }
}
