package io.gidwatch.server.running;

import com.google.common.io.Closer;
import io.gidwatch.feed.Feed;
import io.gidwatch.hooks.Hooks;
import io.gidwatch.hooks.scheduler.Scheduler;
import io.gidwatch.node.Shutdown;
import io.gidwatch.processor.StreamProcessor;
import io.gidwatch.schemas.kafka.Kafka;
import io.gidwatch.schemas.kafka.PublishedSchemas;
import io.gidwatch.schemas.kafka.Topics;
import io.gidwatch.server.ServerConfig;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Consumer;

/** A server's roles, running against one Kafka. */
final class Roles implements AutoCloseable {
    private final Closer parts = Closer.create();
    private final Kafka kafka;
    private final ServerConfig config;
    private final PublishedSchemas schemas;
    private final Shutdown shutdown;

    /** Makes sure of the topics and the schemas. No role runs yet. */
    Roles(Kafka kafka, ServerConfig config, Shutdown shutdown) {
        this.kafka = kafka;
        this.config = config;
        this.shutdown = shutdown;
        Topics.ensure(kafka, List.of(StreamProcessor.NODE_REPORTS));
        schemas = new PublishedSchemas(kafka);
        schemas.publish(StreamProcessor.SCHEMAS);
    }

    /** Returns the address of the incidents. */
    String startFeed(int port, Consumer<String> lines) throws IOException {
        Feed feed = new Feed(schemas, port, lines);
        parts.register(feed::close);
        return "http://127.0.0.1:" + feed.port() + "/api/incidents";
    }

    /** Calls {@code ready}, on another thread, once it is deciding. */
    void startProcessor(Path data, Runnable ready) {
        StreamProcessor processor =
                new StreamProcessor(kafka, schemas, config.mode, config.act, config.policy, data.resolve("processor"));
        parts.register(processor::close);
        processor.start(ready, shutdown::fail);
    }

    void startHooks(Scheduler scheduler) {
        parts.register(
                Hooks.start(kafka, schemas, scheduler, config.newHookToTell(), config.mode, shutdown::fail)::close);
    }

    @Override
    public void close() throws IOException {
        parts.close();
    }
}
