package io.gidwatch.watcher.spool;

import com.google.common.util.concurrent.Uninterruptibles;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadFactory;
import java.util.function.LongFunction;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Numbers events, and offers each for sending once it is on disk. The disk is touched only by a thread of its own, so
 * a slow disk holds up neither the watcher nor its snapshots, and whatever arrives during one fsync shares the next.
 * While the disk takes nothing, events wait in memory and are offered from there. Thread-safe.
 */
public final class Backlog implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Backlog.class);
    private static final int MEMORY_LIMIT = 4 << 20;
    private static final int BATCH_FROM_MEMORY = 100;
    private static final Duration RETRY = Duration.ofSeconds(5);

    private final Path folder;
    private final Spool spool;
    private final Runnable onOffer;
    private final Semaphore work = new Semaphore(0);
    private final Thread thread;
    private boolean unwritable;

    // Guarded by this, which is never held across a call to the disk.
    private final Deque<Entry> unwritten = new ArrayDeque<>();
    private long unwrittenBytes;
    private List<Entry> offered = List.of();
    private long latest;
    private long delivered;
    private long dropped;
    private boolean closed;

    /** Opens the spool in a folder. {@code onOffer} is called whenever {@link #offered} has something new. */
    public Backlog(Path folder, long diskLimit, ThreadFactory threads, Runnable onOffer) throws IOException {
        this.folder = folder;
        this.onOffer = onOffer;
        spool = new Spool(folder, diskLimit);
        latest = spool.latest();
        delivered = spool.delivered();
        thread = threads.newThread(this::run);
        thread.start();
    }

    /** Gives the next number to an event, which {@code encode} turns into bytes. */
    public synchronized void add(LongFunction<byte[]> encode) {
        Entry entry = new Entry(latest + 1, encode.apply(latest + 1));
        latest++;
        unwritten.add(entry);
        unwrittenBytes += Frames.size(entry);
        while (unwrittenBytes > MEMORY_LIMIT) {
            unwrittenBytes -= Frames.size(unwritten.remove());
        }
        work.release();
    }

    /** The number of the latest event; 0 before the first. */
    public synchronized long latest() {
        return latest;
    }

    /** The events to send next, in order. They are offered until they are {@link #delivered}. */
    public synchronized List<Entry> offered() {
        return offered.stream().filter(entry -> entry.sequence() > delivered).toList();
    }

    /** Kafka has every offered event up to this one. */
    public synchronized void delivered(long sequence) {
        delivered = sequence;
        work.release();
    }

    /** How many events are not yet delivered. */
    public synchronized long waiting() {
        return Math.max(0, latest - delivered);
    }

    /** Whether nothing is left to send. */
    public synchronized boolean isEmpty() {
        return delivered >= latest;
    }

    /** How many events have been lost since the spool was opened. */
    public synchronized long dropped() {
        return dropped;
    }

    private void run() {
        boolean last;
        do {
            work.drainPermits();
            long sent;
            List<Entry> fresh;
            synchronized (this) {
                last = closed;
                sent = delivered;
                fresh = List.copyOf(unwritten);
            }
            store(sent, fresh);
            offer(fresh);
            if (!last) {
                boolean unused = Uninterruptibles.tryAcquireUninterruptibly(work, RETRY);
            }
        } while (!last);
    }

    private void store(long sent, List<Entry> fresh) {
        try {
            spool.delivered(sent);
        } catch (IOException e) {
            complain(e);
        }
        try {
            boolean tried = fresh.stream().anyMatch(entry -> entry.sequence() > spool.latest());
            spool.append(fresh);
            if (unwritable && tried) {
                unwritable = false;
                LOG.info("The spool in {} works again", folder);
            }
        } catch (IOException e) {
            complain(e);
        }
    }

    private void offer(List<Entry> fresh) {
        List<Entry> next = List.of();
        try {
            if (offerEndsBy(spool.delivered())) {
                next = spool.oldest();
                if (next.isEmpty()) {
                    next = spool.nextRun(fresh).stream()
                            .limit(BATCH_FROM_MEMORY)
                            .toList();
                }
            }
        } catch (IOException e) {
            complain(e);
        }
        synchronized (this) {
            while (!unwritten.isEmpty() && unwritten.element().sequence() <= spool.latest()) {
                unwrittenBytes -= Frames.size(unwritten.remove());
            }
            dropped = spool.dropped();
            if (next.isEmpty()) {
                return;
            }
            offered = next;
        }
        onOffer.run();
    }

    private synchronized boolean offerEndsBy(long sequence) {
        return offered.stream().allMatch(entry -> entry.sequence() <= sequence);
    }

    private void complain(IOException e) {
        if (!unwritable) {
            unwritable = true;
            LOG.warn(
                    "Cannot use the spool in {}: {}. Until that is mended, events wait in memory, where a restart loses"
                            + " those that Kafka does not have.",
                    folder,
                    e.toString());
        }
    }

    /** Puts what is left on disk, waiting for it no longer than a few seconds. */
    @Override
    public void close() {
        synchronized (this) {
            closed = true;
        }
        work.release();
        Uninterruptibles.joinUninterruptibly(thread, RETRY);
    }
}
