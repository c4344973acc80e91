package io.gidwatch.schemas.kafka;

import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletionException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.config.TopicConfig;
import org.apache.kafka.common.errors.TopicExistsException;

/** Creates a cluster's missing topics, and refuses existing ones on which gidwatch would decide wrongly. */
public final class Topics {
    /** Records that could not be read, as they came, with headers that say where from and why. */
    public static final String DEAD_LETTERS = "dead-letters";

    private Topics() {}

    /**
     * Makes sure of the public topics and of a role's own.
     *
     * @throws KafkaException with a message for the operator
     */
    public static void ensure(Kafka kafka, Collection<Topic<?>> own) {
        Map<String, Layout> wanted = new HashMap<>();
        Topic.ALL.forEach(topic -> wanted.put(kafka.name(topic), topic.layout()));
        own.forEach(topic -> wanted.put(kafka.name(topic), topic.layout()));
        wanted.put(kafka.name(PublishedSchemas.TOPIC), Layout.PERMANENT);
        wanted.put(kafka.name(DEAD_LETTERS), Layout.LOG);

        try (Admin admin = kafka.admin()) {
            Set<String> present = await(admin.listTopics().names());
            List<NewTopic> missing = new ArrayList<>();
            Map<String, Layout> existing = new HashMap<>();
            wanted.forEach((name, layout) -> {
                if (present.contains(name)) {
                    existing.put(name, layout);
                } else {
                    missing.add(layout.newTopic(name));
                }
            });
            for (KafkaFuture<Void> creation :
                    admin.createTopics(missing).values().values()) {
                try {
                    await(creation);
                } catch (TopicExistsException e) {
                    // Another server has just made it, with the same settings.
                }
            }
            check(admin, existing);
        }
    }

    private static void check(Admin admin, Map<String, Layout> topics) {
        await(admin.describeTopics(topics.keySet()).allTopicNames()).forEach((name, topic) -> {
            if (topics.get(name) != Layout.PER_NODE && topic.partitions().size() != 1) {
                throw new KafkaException(
                        "Topic %s has %d partitions. It must have one, so that its records keep their order."
                                .formatted(name, topic.partitions().size()));
            }
        });
        List<ConfigResource> resources = topics.keySet().stream()
                .map(name -> new ConfigResource(ConfigResource.Type.TOPIC, name))
                .toList();
        await(admin.describeConfigs(resources).all()).forEach((topic, config) -> {
            ConfigEntry stamp = config.get(TopicConfig.MESSAGE_TIMESTAMP_TYPE_CONFIG);
            if (!Layout.BROKER_TIME.equals(stamp.value())) {
                throw new KafkaException("Topic %s must have %s=%s, so that an old record cannot pass for a fresh one."
                        .formatted(topic.name(), stamp.name(), Layout.BROKER_TIME));
            }
        });
    }

    /** The result of an admin's call, or its {@link KafkaException}. */
    public static <T> T await(KafkaFuture<T> future) {
        try {
            return future.toCompletionStage().toCompletableFuture().join();
        } catch (CompletionException e) {
            throw e.getCause() instanceof KafkaException cause ? cause : e;
        }
    }
}
