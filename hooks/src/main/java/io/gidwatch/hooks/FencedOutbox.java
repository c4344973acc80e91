package io.gidwatch.hooks;

import io.gidwatch.schemas.kafka.Kafka;
import io.gidwatch.schemas.kafka.Topic;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.avro.specific.SpecificRecord;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.common.KafkaException;

/**
 * Writes in transactions, under an id that every server of the cluster shares. Once {@link #fence} has returned, Kafka
 * refuses whoever had the id before, and everything that they wrote is either committed or never will be.
 */
final class FencedOutbox implements Outbox, AutoCloseable {
    private final Kafka kafka;
    private final Producer<String, byte[]> producer;

    FencedOutbox(Kafka kafka, String role) {
        this.kafka = kafka;
        this.producer = kafka.producer(Map.of(
                ProducerConfig.TRANSACTIONAL_ID_CONFIG,
                kafka.name(role),
                ProducerConfig.ENABLE_IDEMPOTENCE_CONFIG,
                true,
                ProducerConfig.ACKS_CONFIG,
                "all",
                ProducerConfig.TRANSACTION_TIMEOUT_CONFIG,
                30_000,
                ProducerConfig.RETRY_BACKOFF_MS_CONFIG,
                5, // A transaction is first told to wait for the end of the one before.
                ProducerConfig.MAX_BLOCK_MS_CONFIG,
                15_000));
    }

    /** Also looks the topics up, so that the first record need not wait for that. */
    void fence(Topic<?>... topics) {
        producer.initTransactions();
        for (Topic<?> topic : topics) {
            producer.partitionsFor(kafka.name(topic));
        }
    }

    @Override
    public <T extends SpecificRecord> void send(Topic<T> topic, List<T> records) {
        try {
            producer.beginTransaction();
            for (T record : records) {
                // The commit fails if a record has, and gives up after max.block.ms. A record's own result can take
                // minutes.
                var unused = producer.send(kafka.record(topic, record));
            }
            producer.commitTransaction();
        } catch (IllegalStateException e) {
            // The producer's word for some of the errors that its own thread met earlier.
            throw new KafkaException(e);
        }
    }

    @Override
    public void close() {
        producer.close(Duration.ZERO);
    }
}
