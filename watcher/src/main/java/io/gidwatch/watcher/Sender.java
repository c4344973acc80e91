package io.gidwatch.watcher;

import com.google.common.util.concurrent.ThreadFactoryBuilder;
import com.google.common.util.concurrent.Uninterruptibles;
import io.gidwatch.schemas.EventKind;
import io.gidwatch.schemas.NodeEvent;
import io.gidwatch.schemas.kafka.Codec;
import io.gidwatch.watcher.spool.Backlog;
import io.gidwatch.watcher.spool.Entry;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.InterruptException;
import org.apache.kafka.common.errors.TimeoutException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Takes a node's events to Kafka, on a thread of its own, so that publishing never waits. Each round sends the newest
 * snapshot, then one batch of the backlog. A snapshot gets one try, and only while it is fresh. At the start and after
 * any failure the backlog waits behind a new snapshot, which is asked for once Kafka answers.
 */
final class Sender implements Closeable {
    private static final Logger LOG = LoggerFactory.getLogger(Sender.class);
    private static final Duration FRESH = Duration.ofSeconds(2);
    private static final Duration PAUSE_AFTER_SILENCE = Duration.ofSeconds(1);
    private static final Duration PAUSE_AFTER_REFUSAL = Duration.ofSeconds(5);
    private static final Duration FAREWELL = Duration.ofSeconds(3);

    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    private record Waiting(byte[] value, long madeNanos) {
        boolean isFresh() {
            return System.nanoTime() - madeNanos <= FRESH.toNanos();
        }
    }

    private final String node;
    private final Link link;
    private final Runnable askForSnapshot;
    private final Backlog backlog;
    private final Thread thread;
    private final Semaphore work = new Semaphore(0);
    private final AtomicReference<@Nullable Waiting> snapshot = new AtomicReference<>();
    private final AtomicLong refused = new AtomicLong();
    private volatile boolean closing;
    private volatile boolean hasSent;
    private volatile @Nullable String trouble;
    private boolean snapshotDue = true;
    private boolean snapshotTooLarge;

    Sender(Link link, Path spool, long spoolBytes, Runnable askForSnapshot, Consumer<Throwable> onFailure)
            throws IOException {
        this.node = link.node();
        this.link = link;
        this.askForSnapshot = askForSnapshot;
        ThreadFactory threads = new ThreadFactoryBuilder()
                .setNameFormat("gidwatch-sender-%d")
                .setDaemon(true)
                .setUncaughtExceptionHandler((unused, failure) -> onFailure.accept(failure))
                .build();
        backlog = new Backlog(spool, spoolBytes, threads, work::release);
        thread = threads.newThread(this::run);
        thread.start();
    }

    /** Numbers an event and takes it on its way. */
    void publish(NodeEvent event) {
        if (event.getKind() == EventKind.SNAPSHOT) {
            snapshot.set(new Waiting(encode(event, backlog.latest()), System.nanoTime()));
            work.release();
        } else {
            backlog.add(sequence -> encode(event, sequence));
        }
    }

    private static byte[] encode(NodeEvent event, long sequence) {
        return Codec.encode(NodeEvent.newBuilder(event).setSequence(sequence).build());
    }

    /** Whether Kafka took the latest snapshot. */
    boolean isConnected() {
        return hasSent && trouble == null;
    }

    long waiting() {
        return backlog.waiting();
    }

    /** How many events have been lost since the start. */
    long dropped() {
        return backlog.dropped() + refused.get();
    }

    private void run() {
        try (link) {
            while (!isFinished()) {
                try {
                    link.connect();
                    work.drainPermits();
                    sendSnapshot();
                    sendBatch();
                    if (!isFinished()) {
                        work.acquire();
                    }
                } catch (InterruptException e) {
                    throw e;
                } catch (KafkaException e) {
                    failed(e);
                }
            }
        } catch (InterruptedException | InterruptException e) {
            LOG.debug("{}: gave up waiting for Kafka, in order to stop", node);
        }
    }

    private boolean isFinished() {
        return closing && snapshot.get() == null && backlog.isEmpty();
    }

    private void sendSnapshot() {
        Waiting waiting = snapshot.getAndSet(null);
        if (waiting != null && waiting.isFresh()) {
            boolean tooLarge = link.send(List.of(waiting.value())) > 0;
            if (tooLarge && !snapshotTooLarge) {
                LOG.warn(
                        "{}: Kafka refuses a snapshot of {} bytes, so this node looks silent. Raise"
                                + " the topic's max.message.bytes.",
                        node,
                        waiting.value().length);
            }
            snapshotTooLarge = tooLarge;
            snapshotDue = false;
            hasSent = true;
            if (trouble != null) {
                trouble = null;
                LOG.info("{}: {} takes events again", node, link);
            }
        } else if (waiting != null || snapshotDue) {
            snapshotDue = true;
            askForSnapshot.run();
        }
    }

    private void sendBatch() {
        List<Entry> batch = backlog.offered();
        if (!snapshotDue && !batch.isEmpty()) {
            refused.addAndGet(link.send(batch.stream().map(Entry::value).toList()));
            backlog.delivered(batch.get(batch.size() - 1).sequence());
        }
    }

    private void failed(KafkaException failure) throws InterruptedException {
        snapshotDue = true;
        String why = link.explain(failure);
        if (!why.equals(trouble)) {
            trouble = why;
            LOG.warn("{}: cannot send to {}: {}. Still watching, and keeping the events for later.", node, link, why);
        }
        Thread.sleep((failure instanceof TimeoutException ? PAUSE_AFTER_SILENCE : PAUSE_AFTER_REFUSAL).toMillis());
    }

    /** Gives a Kafka that answers a moment to take the last events. The rest stay in the spool. */
    @Override
    public void close() {
        closing = true;
        work.release();
        if (trouble == null) {
            Uninterruptibles.joinUninterruptibly(thread, FAREWELL);
        }
        thread.interrupt();
        Uninterruptibles.joinUninterruptibly(thread, FAREWELL);
        backlog.close();
    }
}
