package io.gidwatch.watcher.profile;

/** What came of reading one setting. */
public sealed interface Reading {
    /** Its value, spelled as in the configuration: {@code 9000}, {@code ethernet}, {@code [3, 4]}. */
    record Value(String text) implements Reading {}

    /** Why it has none, in words that name no port, so that ports with the same reason can be listed together. */
    record Unknown(String why) implements Reading {}
}
