package io.gidwatch.roce.logs;

/** One file of a job's log, and what is known about it as a whole. */
final class LogFile {
    final String name;

    /** How often the training step has risen so far. */
    int steps;

    private int highestStep = -1;
    private String host = "";
    private boolean manyHosts;

    LogFile(String name) {
        this.name = name;
    }

    void sawHost(String other) {
        manyHosts |= !host.isEmpty() && !host.equals(other);
        host = other;
    }

    /** The one host that names itself in this file; empty if none or several do. */
    String onlyHost() {
        return manyHosts ? "" : host;
    }

    /** Looks for {@code step 120}, {@code Iteration: 120} and the like. Only a new highest number counts. */
    void lookForStep(String line) {
        int step = Math.max(step(line, "tep", 's'), step(line, "ter", 'i'));
        if (step > highestStep) {
            highestStep = step;
            steps++;
        }
    }

    private static int step(String line, String rest, char initial) {
        int word = line.indexOf(rest) - 1;
        if (word < 0 || Character.toLowerCase(line.charAt(word)) != initial) {
            return -1;
        }
        boolean startsWord = Fields.nameStart(line, word) == word || line.startsWith("global_", word - 7);
        int at = word + (line.startsWith("ation", word + 4) ? 9 : 4);
        while (at < line.length() && " :=[\"'".indexOf(line.charAt(at)) >= 0) {
            at++;
        }
        return startsWord ? Fields.number(line, at, 10) : -1;
    }
}
