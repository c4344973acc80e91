package io.gidwatch.feed;

import io.gidwatch.schemas.Incident;
import io.gidwatch.schemas.kafka.PublishedSchemas;
import io.gidwatch.schemas.kafka.Tail;
import io.gidwatch.schemas.kafka.Topic;
import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import io.vertx.core.file.FileSystemOptions;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.CompletionException;
import java.util.function.Consumer;
import org.apache.kafka.common.KafkaException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Follows the incidents topic, tells each change as a line, and serves the incidents over HTTP on loopback. */
public final class Feed implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Feed.class);

    private final Board board = new Board();
    private final Vertx vertx;
    private final Thread follower;
    private final int port;
    private volatile boolean closed;

    /**
     * Reads the incidents so far, then starts to serve.
     *
     * @param port 0 for any free one
     */
    public Feed(PublishedSchemas schemas, int port, Consumer<String> lines) throws IOException {
        Tail<Incident> tail = schemas.tail(Topic.INCIDENTS);
        tail.catchUp((incident, stamp) -> board.post(incident));
        Narrator narrator = new Narrator(lines);
        narrator.recap(board.newestFirst());

        vertx = Vertx.vertx(new VertxOptions()
                .setEventLoopPoolSize(1)
                .setFileSystemOptions(new FileSystemOptions().setClassPathResolvingEnabled(false)));
        try {
            this.port = vertx.createHttpServer()
                    .requestHandler(Api.router(vertx, board))
                    .listen(port, "127.0.0.1")
                    .toCompletionStage()
                    .toCompletableFuture()
                    .join()
                    .actualPort();
        } catch (CompletionException e) {
            tail.close();
            vertx.close().await();
            throw new IOException("Cannot listen on port " + port + ". Choose another with --port.", e);
        }
        vertx.setPeriodic(Duration.ofHours(1).toMillis(), timer -> board.prune(Instant.now()));
        follower = new Thread(() -> follow(tail, narrator), "feed");
        follower.start();
    }

    public int port() {
        return port;
    }

    private void follow(Tail<Incident> tail, Narrator narrator) {
        try (tail) {
            while (!closed) {
                try {
                    tail.poll(
                            Duration.ofMillis(250), (incident, stamp) -> narrator.tell(board.post(incident), incident));
                } catch (KafkaException e) {
                    LOG.warn("Could not read incidents, and will try again: {}", e.toString());
                    Thread.sleep(5_000);
                }
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    @Override
    public void close() {
        closed = true;
        vertx.close().await();
        try {
            follower.join();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
