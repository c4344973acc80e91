package io.gidwatch.server;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class NewTopicIT {
    private static final int PARTITIONS = 20;

    /** Many requests and quick retries, so that some arrive just as the broker takes on a partition. */
    private static final Map<String, Object> EAGER = Map.of("batch.size", 1, "retry.backoff.ms", 1);

    @Test
    void recordsSentAsTheirTopicIsMadeAllArriveInOrder(@TempDir Path folder) throws Exception {
        try (TestKafka broker = new TestKafka(folder, null);
                Admin admin = broker.kafka().admin()) {
            for (String topic : List.of("one", "two", "three")) {
                try (Producer<String, byte[]> producer = broker.kafka().producer(EAGER)) {
                    admin.createTopics(List.of(new NewTopic(topic, PARTITIONS, (short) 1)))
                            .all()
                            .get();
                    List<Future<RecordMetadata>> sent = new ArrayList<>();
                    for (int i = 0; i < 10 * PARTITIONS; i++) {
                        sent.add(producer.send(new ProducerRecord<>(topic, i % PARTITIONS, "key", new byte[100])));
                    }
                    for (int i = 0; i < sent.size(); i++) {
                        assertThat(sent.get(i).get().offset()).isEqualTo(i / PARTITIONS);
                    }
                }
            }
        }
    }
}
