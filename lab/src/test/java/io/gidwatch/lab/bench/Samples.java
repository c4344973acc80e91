package io.gidwatch.lab.bench;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** Measured times. Thread-safe. */
final class Samples {
    private final List<Long> nanos = new ArrayList<>();

    synchronized void add(long elapsedNanos) {
        nanos.add(elapsedNanos);
    }

    synchronized int count() {
        return nanos.size();
    }

    /** By nearest rank. */
    synchronized double millis(double quantile) {
        nanos.sort(null);
        return nanos.get((int) Math.ceil(quantile * nanos.size()) - 1) / 1e6;
    }

    void print(String what) {
        System.out.printf(
                Locale.ROOT,
                "%-62s p50 %6.1f ms  p99 %6.1f ms  max %6.1f ms  n %d%n",
                what,
                millis(0.5),
                millis(0.99),
                millis(1),
                count());
    }
}
