package io.gidwatch.server.simulation;

import io.gidwatch.schemas.kafka.Topic;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.BiConsumer;
import org.apache.avro.specific.SpecificRecord;

/** A simulated Kafka: a log for each topic, stamped on arrival, which each reader gets in order but at its own pace. */
final class Wire {
    private record Stamped(SpecificRecord record, Instant stamp) {}

    /** One reader's place in one topic. */
    final class Reader {
        private final List<Stamped> log;
        private final BiConsumer<SpecificRecord, Instant> handler;
        private int position;
        private long stalledUntil;

        private Reader(List<Stamped> log, BiConsumer<SpecificRecord, Instant> handler) {
            this.log = log;
            this.handler = handler;
        }

        private void read() {
            while (up && time.elapsedMillis() >= stalledUntil && position < log.size()) {
                Stamped next = log.get(position++);
                handler.accept(next.record(), next.stamp());
            }
        }

        void stall(long millis) {
            stalledUntil = Math.max(stalledUntil, time.elapsedMillis() + millis);
            time.after(millis, this::read);
        }

        void rewind() {
            position = 0;
            time.after(0, this::read);
        }
    }

    private final Timeline time;
    private final Random random;
    private final Map<String, List<Stamped>> logs = new HashMap<>();
    private final Map<String, Reader> readers = new LinkedHashMap<>();
    private boolean up = true;

    Wire(Timeline time, Random random) {
        this.time = time;
        this.random = random;
    }

    @SuppressWarnings("unchecked")
    <T extends SpecificRecord> Reader read(Topic<T> topic, BiConsumer<T, Instant> handler) {
        Reader reader = new Reader(log(topic), (record, stamp) -> handler.accept((T) record, stamp));
        readers.put(topic.suffix(), reader);
        return reader;
    }

    @SuppressWarnings("unchecked")
    <T extends SpecificRecord> List<T> all(Topic<T> topic) {
        return log(topic).stream().map(entry -> (T) entry.record()).toList();
    }

    <T extends SpecificRecord> void send(Topic<T> topic, T record) {
        log(topic).add(new Stamped(record, time.instant()));
        Reader reader = readers.get(topic.suffix());
        if (reader != null) {
            time.after(1 + random.nextInt(50), reader::read);
        }
    }

    /** Writes one of the topic's old records again, under a new stamp. */
    <T extends SpecificRecord> void duplicate(Topic<T> topic) {
        List<T> old = all(topic);
        if (up && !old.isEmpty()) {
            send(topic, old.get(random.nextInt(old.size())));
        }
    }

    boolean isUp() {
        return up;
    }

    void setUp(boolean up) {
        this.up = up;
        readers.values().forEach(reader -> time.after(random.nextInt(2000), reader::read));
    }

    private List<Stamped> log(Topic<?> topic) {
        return logs.computeIfAbsent(topic.suffix(), none -> new ArrayList<>());
    }
}
