package io.gidwatch.processor.cluster;

import io.gidwatch.schemas.kafka.Topic;
import org.apache.avro.specific.SpecificRecord;

/** Where incidents, actions, withheld outcomes and the status go. A record may change after the call has returned. */
public interface Decisions {
    <T extends SpecificRecord> void send(Topic<T> topic, T record);
}
