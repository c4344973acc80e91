package io.gidwatch.schemas.kafka;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import org.apache.avro.specific.SpecificRecord;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.CooperativeStickyAssignor;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.Metric;
import org.apache.kafka.common.MetricName;
import org.apache.kafka.common.errors.InterruptException;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

/**
 * One cluster's place in a Kafka: the names of its topics, and clients that reach them. In every client the site's
 * settings override our defaults, and what a caller requires for correctness overrides both.
 *
 * @param settings the {@code kafka:} section of the configuration
 */
public record Kafka(String cluster, Map<String, String> settings) {
    public Kafka {
        settings = Map.copyOf(settings);
    }

    /** The full name of one of this cluster's topics, consumer groups or transactional ids. */
    public String name(String suffix) {
        return "gidwatch." + cluster + "." + suffix;
    }

    public String name(Topic<?> topic) {
        return name(topic.suffix());
    }

    public <T extends SpecificRecord> ProducerRecord<String, byte[]> record(Topic<T> topic, T value) {
        return new ProducerRecord<>(name(topic), topic.key().apply(value), Codec.encode(value));
    }

    /**
     * A producer with one request under way at a time. A broker that is still taking on a new topic can refuse the
     * first of several and accept the second, and then refuses the first for ever as out of order.
     */
    public Producer<String, byte[]> producer(Map<String, ?> required) {
        Map<String, Object> all = merge(
                Map.of(
                        ProducerConfig.LINGER_MS_CONFIG,
                        0,
                        ProducerConfig.MAX_REQUEST_SIZE_CONFIG,
                        Layout.LARGEST_RECORD),
                required);
        all.put(ProducerConfig.MAX_IN_FLIGHT_REQUESTS_PER_CONNECTION, 1);
        return new KafkaProducer<>(all, new StringSerializer(), new ByteArraySerializer());
    }

    /** A consumer that sees only committed records, commits no offsets and creates no topics. */
    public Consumer<String, byte[]> consumer(Map<String, ?> required) {
        Map<String, Object> all = merge(Map.of(), required);
        all.put(ConsumerConfig.ISOLATION_LEVEL_CONFIG, "read_committed");
        all.put(ConsumerConfig.ENABLE_AUTO_COMMIT_CONFIG, false);
        all.put(ConsumerConfig.ALLOW_AUTO_CREATE_TOPICS_CONFIG, false);
        if (!required.containsKey(ConsumerConfig.AUTO_OFFSET_RESET_CONFIG)) {
            all.put(ConsumerConfig.AUTO_OFFSET_RESET_CONFIG, "earliest");
        }
        return new KafkaConsumer<>(all, new StringDeserializer(), new ByteArrayDeserializer());
    }

    /**
     * A consumer in one of the cluster's groups, for a topic whose one partition picks the server that does a job. A
     * member that joins does not unseat the one that has it, and one that dies is missed after 7 s.
     */
    public Consumer<String, byte[]> member(String group) {
        return consumer(Map.of(
                ConsumerConfig.GROUP_ID_CONFIG,
                name(group),
                ConsumerConfig.GROUP_PROTOCOL_CONFIG,
                "classic",
                ConsumerConfig.PARTITION_ASSIGNMENT_STRATEGY_CONFIG,
                CooperativeStickyAssignor.class.getName(),
                ConsumerConfig.SESSION_TIMEOUT_MS_CONFIG,
                7_000, // Brokers accept no less than 6 s.
                ConsumerConfig.HEARTBEAT_INTERVAL_MS_CONFIG,
                1_000));
    }

    /** Says if the group member with these metrics has lost Kafka. Its polls only come back empty. */
    public static Optional<String> silenceOf(String who, Map<MetricName, ? extends Metric> metrics) {
        return metrics.values().stream()
                .filter(metric -> metric.metricName().name().equals("last-heartbeat-seconds-ago"))
                .map(metric -> ((Number) metric.metricValue()).longValue())
                .filter(seconds -> seconds > 30)
                .findAny()
                .map(seconds -> "%s lost Kafka at least %d s ago.".formatted(who, seconds));
    }

    /**
     * Sends records and waits until Kafka has them all.
     *
     * @throws KafkaException if it has not
     */
    public static void sendAll(Producer<String, byte[]> producer, List<ProducerRecord<String, byte[]>> records) {
        try {
            for (Future<RecordMetadata> sent :
                    records.stream().map(producer::send).toList()) {
                sent.get();
            }
        } catch (ExecutionException e) {
            throw e.getCause() instanceof KafkaException cause ? cause : new KafkaException(e);
        } catch (InterruptedException e) {
            throw new InterruptException(e);
        }
    }

    public Admin admin() {
        return Admin.create(merge(Map.of(), Map.of()));
    }

    /**
     * The settings with the secrets that they refer to. Those are read for each new client, and not with the
     * configuration, so a command that needs no Kafka needs no secret.
     *
     * @throws KafkaException if a secret cannot be read, or the login is malformed
     */
    public Map<String, String> resolved() {
        return Secrets.resolve(settings);
    }

    /** Client settings, for clients that are built elsewhere. */
    public Map<String, Object> merge(Map<String, ?> defaults, Map<String, ?> required) {
        Map<String, Object> all = new HashMap<>(defaults);
        all.putIfAbsent(ProducerConfig.ENABLE_METRICS_PUSH_CONFIG, false);
        all.putAll(resolved());
        all.putAll(required);
        return all;
    }

    /** Leaves the settings out, since they hold passwords. */
    @Override
    public String toString() {
        return "Kafka at " + settings.get(ProducerConfig.BOOTSTRAP_SERVERS_CONFIG);
    }
}
