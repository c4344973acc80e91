package io.gidwatch.feed.follow;

import com.google.common.collect.Maps;
import io.gidwatch.schemas.kafka.Topics;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.DescribeTopicsOptions;
import org.apache.kafka.clients.admin.ListOffsetsOptions;
import org.apache.kafka.clients.admin.ListOffsetsResult;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.TopicPartition;

/** What Kafka has of a partition. A topic that is deleted and made again has another id. */
record Extent(TopicPartition partition, String topicId, long start, long end) {
    private static final int PATIENCE_MILLIS = 10_000;

    /** Of every partition, in the order of the topics. */
    static List<Extent> of(Admin admin, Collection<String> topics) {
        Map<String, KafkaFuture<TopicDescription>> described = admin.describeTopics(
                        topics, new DescribeTopicsOptions().timeoutMs(PATIENCE_MILLIS))
                .topicNameValues();
        Map<TopicPartition, String> ids = new LinkedHashMap<>();
        topics.stream()
                .map(described::get)
                .map(Topics::await)
                .forEach(topic -> topic.partitions()
                        .forEach(one -> ids.put(
                                new TopicPartition(topic.name(), one.partition()),
                                topic.topicId().toString())));
        ListOffsetsOptions patience = new ListOffsetsOptions().timeoutMs(PATIENCE_MILLIS);
        ListOffsetsResult starts = admin.listOffsets(Maps.transformValues(ids, id -> OffsetSpec.earliest()), patience);
        ListOffsetsResult ends = admin.listOffsets(Maps.transformValues(ids, id -> OffsetSpec.latest()), patience);
        return ids.entrySet().stream()
                .map(one -> new Extent(
                        one.getKey(),
                        one.getValue(),
                        Topics.await(starts.partitionResult(one.getKey())).offset(),
                        Topics.await(ends.partitionResult(one.getKey())).offset()))
                .toList();
    }
}
