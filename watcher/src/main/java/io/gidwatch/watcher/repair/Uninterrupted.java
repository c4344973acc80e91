package io.gidwatch.watcher.repair;

import com.google.common.util.concurrent.Uninterruptibles;
import java.util.concurrent.CountDownLatch;

/**
 * Until it is closed, SIGHUP, SIGINT and SIGTERM wait. The terminal of whoever runs a repair may well depend on the
 * address that is about to go.
 */
final class Uninterrupted implements AutoCloseable {
    private final CountDownLatch done = new CountDownLatch(1);
    private final Thread hook = new Thread(() -> Uninterruptibles.awaitUninterruptibly(done), "gidwatch-repair-end");

    Uninterrupted() throws Refusal {
        try {
            Runtime.getRuntime().addShutdownHook(hook);
        } catch (IllegalStateException ending) {
            throw Refusal.because("gidwatch has been told to stop.");
        }
    }

    @Override
    public void close() {
        done.countDown();
        try {
            Runtime.getRuntime().removeShutdownHook(hook);
        } catch (IllegalStateException ending) {
            // The signal has come, and now takes its course.
        }
    }
}
