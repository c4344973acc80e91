package io.gidwatch.feed.follow;

import io.gidwatch.feed.audit.Fact;
import io.gidwatch.feed.audit.Kind;
import io.gidwatch.feed.store.Sql;
import io.vertx.core.json.JsonObject;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;

/** How far each partition has been read into the database. */
record Positions(Sql sql) {
    private record Saved(String topicId, long next) {}

    /** Where to read on. If Kafka has lost what lay between, the trail says so. */
    long resume(Extent extent, boolean ofIncidents, Recorder recorder, Instant now) {
        TopicPartition partition = extent.partition();
        Saved saved = sql.first(
                        "SELECT topic_id, next_offset FROM positions WHERE topic = ? AND partition = ?",
                        row -> new Saved(row.getString(1), row.getLong(2)),
                        partition.topic(),
                        partition.partition())
                .orElse(new Saved(extent.topicId(), 0));
        String trouble;
        if (!saved.topicId().equals(extent.topicId())) {
            trouble = "has been made anew. What it held from offset %d on is lost.".formatted(saved.next());
            if (ofIncidents) {
                recorder.abandonIncidents(sql, now);
            }
        } else if (saved.next() < extent.start()) {
            trouble = "dropped offsets %d to %d before the feed read them.".formatted(saved.next(), extent.start() - 1);
        } else if (saved.next() > extent.end()) {
            trouble = "ends at offset %d, but had been read up to %d. It is read again."
                    .formatted(extent.end(), saved.next());
        } else {
            save(partition, extent.topicId(), saved.next());
            return saved.next();
        }
        JsonObject where = JsonObject.of(
                "topic", partition.topic(),
                "partition", partition.partition(),
                "topicId", saved.topicId(),
                "offset", saved.next());
        recorder.missed(sql, Fact.of(now, Kind.GAP, List.of(), "Kafka's " + partition + " " + trouble, where), now);
        save(partition, extent.topicId(), extent.start());
        return extent.start();
    }

    /** Saves each position of {@code next} that is not yet in {@code saved}, and puts it there. */
    void advance(List<Extent> extents, Map<TopicPartition, Long> saved, Map<TopicPartition, Long> next) {
        for (Extent extent : extents) {
            Long offset = next.get(extent.partition());
            if (offset != null && !offset.equals(saved.put(extent.partition(), offset))) {
                save(extent.partition(), extent.topicId(), offset);
            }
        }
    }

    void save(TopicPartition partition, String topicId, long next) {
        sql.update(
                "INSERT OR REPLACE INTO positions VALUES (?, ?, ?, ?)",
                partition.topic(),
                partition.partition(),
                topicId,
                next);
    }
}
