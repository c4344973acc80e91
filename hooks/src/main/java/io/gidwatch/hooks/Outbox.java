package io.gidwatch.hooks;

import io.gidwatch.schemas.kafka.Topic;
import java.util.List;
import org.apache.avro.specific.SpecificRecord;

/** Where the {@link Survey} and the {@link Executor} put their records. */
public interface Outbox {
    /**
     * Returns once the records are safe. If it throws, they may or may not be: the sender must then be thrown away, and
     * a new one rebuilt from the topics.
     */
    <T extends SpecificRecord> void send(Topic<T> topic, List<T> records);
}
