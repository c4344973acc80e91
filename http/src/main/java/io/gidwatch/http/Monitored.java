package io.gidwatch.http;

import java.util.Optional;

/** A running role, as its health and metrics routes see it. Any thread may ask. */
public interface Monitored {
    /** What keeps it from doing its job just now. Anyone may read this, so it names no host, node or job. */
    Optional<String> problem();

    /** May block. */
    void measure(Metrics metrics);
}
