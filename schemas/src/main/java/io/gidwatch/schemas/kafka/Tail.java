package io.gidwatch.schemas.kafka;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.OffsetAndTimestamp;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.SerializationException;
import org.apache.kafka.common.errors.TimeoutException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reads a one-partition topic from its start, or from a point in time. It belongs to no group and keeps no offsets, so
 * resetting offsets does nothing to it. For one thread.
 */
public final class Tail<T> implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Tail.class);
    private static final Duration PATIENCE = Duration.ofSeconds(30);

    /** Turns a record's value into a {@code T}, or throws {@link SerializationException}. */
    public interface Reader<T> {
        T read(byte[] value);
    }

    private final Consumer<String, byte[]> consumer;
    private final TopicPartition partition;
    private final Reader<T> reader;

    Tail(Kafka kafka, String topic, Reader<T> reader) {
        this.consumer = kafka.consumer(Map.of("fetch.max.wait.ms", 250));
        this.partition = new TopicPartition(topic, 0);
        this.reader = reader;
        consumer.assign(List.of(partition));
    }

    /** Skips to the first record that the broker stamped at or after {@code time}. */
    public void skipTo(Instant time) {
        long end = end();
        OffsetAndTimestamp first = consumer.offsetsForTimes(Map.of(partition, time.toEpochMilli()), PATIENCE)
                .get(partition);
        consumer.seek(partition, first == null ? end : first.offset());
    }

    /** The last record, if there is one. Reading goes on after it. */
    public Optional<T> last() {
        // The ends of transactions and aborted records take offsets too.
        consumer.seek(partition, Math.max(0, end() - 100));
        List<T> latest = new ArrayList<>();
        catchUp((value, stamp) -> latest.add(value));
        return latest.stream().reduce((older, newer) -> newer);
    }

    /**
     * Reads everything that is on the topic now, handing over each record with the broker's stamp.
     *
     * @throws TimeoutException if Kafka gives nothing for 30 s
     */
    public void catchUp(BiConsumer<T, Instant> handler) {
        long end = end();
        long position = consumer.position(partition, PATIENCE);
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        while (position < end) {
            poll(Duration.ofMillis(100), handler);
            long reached = consumer.position(partition, PATIENCE);
            if (reached > position) {
                deadline = System.nanoTime() + PATIENCE.toNanos();
            } else if (System.nanoTime() - deadline > 0) {
                throw new TimeoutException("Kafka stopped answering while " + partition.topic() + " was read");
            }
            position = reached;
        }
    }

    /** Reads what has arrived, waiting up to {@code wait} for the first record. Unreadable records are logged. */
    public void poll(Duration wait, BiConsumer<T, Instant> handler) {
        for (ConsumerRecord<String, byte[]> record : consumer.poll(wait)) {
            if (record.value() == null) {
                continue;
            }
            T value;
            try {
                value = reader.read(record.value());
            } catch (SerializationException e) {
                LOG.warn("Skipped offset {} of {}: {}", record.offset(), record.topic(), e.getMessage());
                continue;
            }
            handler.accept(value, Instant.ofEpochMilli(record.timestamp()));
        }
    }

    private long end() {
        return consumer.endOffsets(List.of(partition), PATIENCE).getOrDefault(partition, 0L);
    }

    @Override
    public void close() {
        consumer.close();
    }
}
