package io.gidwatch.http;

import io.prometheus.metrics.expositionformats.PrometheusTextFormatWriter;
import io.prometheus.metrics.model.snapshots.CounterSnapshot;
import io.prometheus.metrics.model.snapshots.CounterSnapshot.CounterDataPointSnapshot;
import io.prometheus.metrics.model.snapshots.GaugeSnapshot;
import io.prometheus.metrics.model.snapshots.GaugeSnapshot.GaugeDataPointSnapshot;
import io.prometheus.metrics.model.snapshots.Labels;
import io.prometheus.metrics.model.snapshots.MetricSnapshots;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;

/**
 * One scrape. Roles are measured when Prometheus asks, so a port that has gone leaves no series behind. Names are given
 * without the prefix {@code gidwatch_} and without {@code _total}. Labels are names and values in turn.
 */
public final class Metrics {
    private static final String PREFIX = "gidwatch_";

    private final Labels common;
    private final Map<String, GaugeSnapshot.Builder> gauges = new HashMap<>();
    private final Map<String, CounterSnapshot.Builder> counters = new HashMap<>();

    public Metrics(String cluster) {
        common = Labels.of("cluster", cluster);
    }

    public void gauge(String name, String help, double value, String... labels) {
        gauges.computeIfAbsent(
                        name,
                        unused -> GaugeSnapshot.builder().name(PREFIX + name).help(help))
                .dataPoint(GaugeDataPointSnapshot.builder()
                        .labels(common.merge(Labels.of(labels)))
                        .value(value)
                        .build());
    }

    public void gauge(String name, String help, boolean value, String... labels) {
        gauge(name, help, value ? 1 : 0, labels);
    }

    public void counter(String name, String help, double value, String... labels) {
        counters.computeIfAbsent(
                        name,
                        unused -> CounterSnapshot.builder().name(PREFIX + name).help(help))
                .dataPoint(CounterDataPointSnapshot.builder()
                        .labels(common.merge(Labels.of(labels)))
                        .value(value)
                        .build());
    }

    /** In Prometheus's text format. */
    public byte[] text() throws IOException {
        MetricSnapshots.Builder all = MetricSnapshots.builder();
        gauges.values().forEach(gauge -> all.metricSnapshot(gauge.build()));
        counters.values().forEach(counter -> all.metricSnapshot(counter.build()));
        ByteArrayOutputStream text = new ByteArrayOutputStream();
        PrometheusTextFormatWriter.create().write(text, all.build());
        return text.toByteArray();
    }
}
