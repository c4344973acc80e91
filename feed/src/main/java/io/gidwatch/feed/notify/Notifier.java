package io.gidwatch.feed.notify;

import io.gidwatch.http.Metrics;
import io.gidwatch.schemas.Incident;
import io.gidwatch.schemas.kafka.Codec;
import io.gidwatch.schemas.kafka.Kafka;
import io.gidwatch.schemas.kafka.Topic;
import io.gidwatch.schemas.kafka.Worker;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import org.apache.avro.message.SchemaStore;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.SerializationException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Notifies one webhook. The feeds of a cluster form a consumer group on the incidents topic, so one of them notifies,
 * and the group's offset marks what has been told. The mark is in Kafka and not in the audit database, so rebuilding
 * that tells nothing again. Nor does resetting the offset: one that we did not write is ignored.
 */
public final class Notifier implements Worker.Work {
    private static final Logger LOG = LoggerFactory.getLogger(Notifier.class);

    /** Goes with each offset that we commit, followed by that offset. It is also the mark's format version. */
    private static final String SIGNATURE = "told-1:";

    private final Kafka kafka;
    private final String name;
    private final boolean forSlack;
    private final @Nullable String pageUrl;
    private final Receiver receiver;
    private final Codec<Incident> codec;
    private final TopicPartition incidents;
    private final AtomicLong sent = new AtomicLong();
    private final AtomicLong dropped = new AtomicLong();
    private volatile @Nullable String trouble;

    /** Outlives an outage of Kafka, in which a mark could not be committed. */
    private long told;

    /** Throws {@link IllegalArgumentException} if the address cannot be read. */
    public Notifier(Kafka kafka, SchemaStore schemas, String name, WebhookSettings settings, @Nullable String pageUrl) {
        this.kafka = kafka;
        this.name = name;
        this.forSlack = settings.format == WebhookSettings.Format.SLACK;
        this.pageUrl = pageUrl;
        receiver = new Receiver(settings.address("feed.notify." + name));
        codec = new Codec<>(Incident.getClassSchema(), schemas);
        incidents = new TopicPartition(kafka.name(Topic.INCIDENTS), 0);
    }

    @Override
    public void run(BooleanSupplier wanted) throws InterruptedException {
        Consumer<String, byte[]> consumer = kafka.member("notify-" + name);
        try {
            Term term = new Term(consumer);
            consumer.subscribe(List.of(incidents.topic()), term);
            while (wanted.getAsBoolean()) {
                consumer.poll(Duration.ofMillis(250)).forEach(term::read);
                term.send();
            }
        } finally {
            consumer.close(CloseOptions.timeout(Duration.ofSeconds(1)));
        }
    }

    /** What this feed knows while it is the one that notifies. */
    private final class Term implements ConsumerRebalanceListener {
        private final Consumer<String, byte[]> consumer;
        private Changes changes = new Changes();
        private @Nullable Outbox outbox;

        Term(Consumer<String, byte[]> consumer) {
            this.consumer = consumer;
        }

        /** Reads from the start, to learn what has been told of each open incident. */
        @Override
        public void onPartitionsAssigned(Collection<TopicPartition> partitions) {
            if (partitions.contains(incidents)) {
                OffsetAndMetadata mark = consumer.committed(Set.of(incidents)).get(incidents);
                long end = consumer.endOffsets(partitions).getOrDefault(incidents, 0L);
                boolean ours = mark != null && (SIGNATURE + mark.offset()).equals(mark.metadata());
                mark(mark != null && ours ? Math.min(end, Math.max(told, mark.offset())) : end);
                consumer.seekToBeginning(partitions);
                changes = new Changes();
                outbox = new Outbox(() -> new Message(kafka.cluster(), pageUrl));
                LOG.info("This feed now notifies {}", name);
            }
        }

        @Override
        public void onPartitionsRevoked(Collection<TopicPartition> partitions) {
            if (partitions.contains(incidents)) {
                outbox = null;
                trouble = null;
            }
        }

        void read(ConsumerRecord<String, byte[]> record) {
            try {
                if (outbox != null && record.value() != null) {
                    Incident incident = codec.decode(record.value());
                    List<String> news = changes.in(incident);
                    if (record.offset() >= told) {
                        outbox.add(incident, news, record.offset(), Instant.now());
                    }
                }
            } catch (SerializationException e) {
                LOG.debug("The audit trail tells of this record", e);
            }
        }

        void send() throws InterruptedException {
            Outbox box = outbox;
            if (box != null && box.settled() > told) {
                // Compaction may leave only these revisions, and beyond the mark all that is in them would be news.
                mark(box.settled());
            }
            Outbox.Letter letter = box == null ? null : box.due(Instant.now());
            if (box == null || letter == null) {
                return;
            }
            Receiver.Failure failure = receiver.post(
                            forSlack
                                    ? letter.message().forSlack()
                                    : letter.message().asJson(letter.id()))
                    .orElse(null);
            if (failure == null) {
                sent.incrementAndGet();
            } else if (!failure.isFinal() && box.failed(letter, failure.asked(), Instant.now())) {
                if (!failure.why().equals(trouble)) {
                    LOG.warn("Could not notify {}, and will try again: {}", name, failure.why());
                }
                trouble = failure.why();
                return;
            } else {
                dropped.incrementAndGet();
                LOG.warn("Gave up notifying {} of {}: {}", name, letter.id(), failure.why());
            }
            trouble = failure == null ? null : failure.why();
            box.done(letter, Instant.now());
            mark(letter.end());
        }

        private void mark(long offset) {
            told = offset;
            consumer.commitSync(Map.of(incidents, new OffsetAndMetadata(offset, SIGNATURE + offset)));
        }
    }

    /** Why the latest message did not arrive. */
    public Optional<String> problem() {
        return Optional.ofNullable(trouble).map(why -> "Notifications do not reach " + name + ": " + why + ".");
    }

    public void measure(Metrics metrics) {
        metrics.gauge("notifications_failing", "Whether the latest try failed.", trouble != null, "webhook", name);
        metrics.counter("notifications_sent", "Messages delivered.", sent.doubleValue(), "webhook", name);
        metrics.counter("notifications_dropped", "Messages given up.", dropped.doubleValue(), "webhook", name);
    }
}
