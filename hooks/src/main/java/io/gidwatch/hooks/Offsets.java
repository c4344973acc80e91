package io.gidwatch.hooks;

import io.gidwatch.schemas.kafka.Kafka;
import io.gidwatch.schemas.kafka.Topic;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ListOffsetsOptions;
import org.apache.kafka.clients.admin.ListOffsetsResult.ListOffsetsResultInfo;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;

/** Where the one-partition topics end. */
final class Offsets implements AutoCloseable {
    private final Kafka kafka;
    private final Admin admin;

    Offsets(Kafka kafka) {
        this.kafka = kafka;
        this.admin = kafka.admin();
    }

    /** Waits until all that is on the topic now can be read. Anyone's open transaction hides what comes after it. */
    void awaitReadable(Topic<?> topic) throws InterruptedException {
        long end = find(topic, OffsetSpec.latest(), IsolationLevel.READ_UNCOMMITTED)
                .offset();
        while (find(topic, OffsetSpec.latest(), IsolationLevel.READ_COMMITTED).offset() < end) {
            Thread.sleep(50);
        }
    }

    /** When the topic was last written to; the epoch if never. */
    Instant lastWrite(Topic<?> topic) throws InterruptedException {
        long stamp = find(topic, OffsetSpec.maxTimestamp(), IsolationLevel.READ_UNCOMMITTED)
                .timestamp();
        return Instant.ofEpochMilli(Math.max(0, stamp));
    }

    private ListOffsetsResultInfo find(Topic<?> topic, OffsetSpec spec, IsolationLevel isolation)
            throws InterruptedException {
        TopicPartition partition = new TopicPartition(kafka.name(topic), 0);
        try {
            return admin.listOffsets(Map.of(partition, spec), new ListOffsetsOptions(isolation).timeoutMs(15_000))
                    .partitionResult(partition)
                    .get();
        } catch (ExecutionException e) {
            throw e.getCause() instanceof KafkaException cause ? cause : new KafkaException(e);
        }
    }

    @Override
    public void close() {
        admin.close(Duration.ZERO);
    }
}
