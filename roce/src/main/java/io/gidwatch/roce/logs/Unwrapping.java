package io.gidwatch.roce.logs;

import java.util.List;
import java.util.regex.Pattern;

/**
 * Mends a message that a terminal, a mail or a ticket wrapped. A break may have fallen inside a word or replaced a
 * space, so both joins are tried, and a join is kept only if the message then says more.
 */
final class Unwrapping {
    static final int MOST_LINES = 6;

    /** The end of an address or of a device's name, alone on its line or before the last field. */
    private static final Pattern REMNANT = Pattern.compile("[a-z0-9_:.]{1,45}(?: hca \\w+)?");

    /** The text, and how many of the following lines went into it. */
    record Whole(String text, int joined) {}

    private Unwrapping() {}

    /** Whether a line could be the rest of the one before it, as opposed to the start of something else. */
    static boolean mayContinue(String line) {
        return !line.isBlank()
                && line.charAt(0) != '['
                && !(line.contains("] ") && Fields.hasAny(line, "NCCL ", " UCX "));
    }

    static Whole mend(String first, List<String> following) {
        Whole best = new Whole(first, 0);
        int most = detail(first);
        String text = first;
        for (int i = 0; i < following.size(); i++) {
            String next = following.get(i);
            Catalogue.Found own = Catalogue.find(next);
            if (own != null
                    && own.message().kind().isFailure()
                    && (most > 1 || (most == 1 && !isOfAPort(own.message().kind())))) {
                break;
            }
            String glued = text + next;
            String spaced = text.stripTrailing() + " " + next.stripLeading();
            int whenGlued = detail(glued);
            int whenSpaced = detail(spaced);
            boolean remnant = best.joined() == i
                    && whenGlued >= most
                    && REMNANT.matcher(next).matches();
            text = whenSpaced > whenGlued ? spaced : glued;
            if (Math.max(whenGlued, whenSpaced) > most || (remnant && most > 1)) {
                most = Math.max(whenGlued, whenSpaced);
                best = new Whole(text, i + 1);
            }
        }
        return best;
    }

    private static boolean isOfAPort(Kind kind) {
        return kind.isRdmaFailure() || kind == Kind.LOCAL_PROTECTION || kind == Kind.REMOTE_ACCESS;
    }

    /** How much a text says: 0 for nothing, 1 for a mere warning or error, and more for each field. */
    private static int detail(String text) {
        Catalogue.Found found = Catalogue.find(text);
        if (found == null) {
            return 0;
        }
        Message message = found.message();
        Kind kind = message.kind();
        if (kind == Kind.WARNING || kind == Kind.LIBRARY_ERROR || kind == Kind.GIB) {
            return 1;
        }
        return (kind == Kind.REFUSED || kind == Kind.BAD_COMPLETION ? 2 : 3)
                + (message.device().isEmpty() ? 0 : 2)
                + (message.number() < 0 ? 0 : 2)
                + worth(message.local())
                + worth(message.remote())
                + worth(message.peer());
    }

    /** An address that is cut short can still be a valid one, but seldom of the same kind. */
    private static int worth(String address) {
        return Fields.gid(address)
                .map(gid -> gid.isIpv4() ? 4 : gid.isEmpty() ? 2 : 3)
                .orElse(0);
    }
}
