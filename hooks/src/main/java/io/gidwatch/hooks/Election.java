package io.gidwatch.hooks;

import io.gidwatch.schemas.kafka.Kafka;
import io.gidwatch.schemas.kafka.Topic;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.common.Metric;
import org.apache.kafka.common.MetricName;
import org.apache.kafka.common.TopicPartition;

/**
 * Picks one server: the member of a consumer group that is given the actions topic's only partition. The group reads
 * nothing and commits nothing. A server that is cut off may go on believing that it is the one, so safety rests on
 * {@link FencedOutbox}, not on this.
 */
final class Election {
    private volatile Map<MetricName, ? extends Metric> metrics = Map.of();

    Optional<String> problem() {
        return Kafka.silenceOf("The hooks", metrics);
    }

    /** Stands for as long as it is wanted. A standby that joins does not unseat the one that was elected. */
    void stand(Kafka kafka, Runnable elected, Runnable unseated, BooleanSupplier wanted) {
        Consumer<String, byte[]> member = kafka.member("hooks");
        metrics = member.metrics();
        try {
            member.subscribe(List.of(kafka.name(Topic.ACTIONS)), new ConsumerRebalanceListener() {
                @Override
                public void onPartitionsAssigned(Collection<TopicPartition> partitions) {
                    if (!partitions.isEmpty()) {
                        member.pause(partitions);
                        elected.run();
                    }
                }

                @Override
                public void onPartitionsRevoked(Collection<TopicPartition> partitions) {
                    if (!partitions.isEmpty()) {
                        unseated.run();
                    }
                }
            });
            while (wanted.getAsBoolean()) {
                member.poll(Duration.ofMillis(200));
            }
        } finally {
            unseated.run();
            member.close(CloseOptions.timeout(Duration.ofSeconds(1)));
        }
    }
}
