package io.gidwatch.server.simulation;

import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Comparator;
import java.util.PriorityQueue;

/** Simulated time, and what is to happen in it. */
final class Timeline implements InstantSource {
    private static final Instant START = Instant.parse("2030-01-01T00:00:00Z");

    private record Happening(long millis, long order, Runnable what) {}

    private final PriorityQueue<Happening> queue =
            new PriorityQueue<>(Comparator.comparingLong(Happening::millis).thenComparingLong(Happening::order));
    private long elapsed;
    private long planned;

    @Override
    public Instant instant() {
        return START.plusMillis(elapsed);
    }

    long elapsedMillis() {
        return elapsed;
    }

    void after(long millis, Runnable what) {
        queue.add(new Happening(elapsed + millis, planned++, what));
    }

    void every(long millis, Runnable what) {
        after(millis, () -> {
            what.run();
            every(millis, what);
        });
    }

    void pass(Duration duration) {
        long end = elapsed + duration.toMillis();
        while (!queue.isEmpty() && queue.peek().millis() <= end) {
            Happening next = queue.remove();
            elapsed = next.millis();
            next.what().run();
        }
        elapsed = end;
    }
}
