package io.gidwatch.watcher.linux;

import io.gidwatch.roce.GidTable;
import java.io.IOException;
import java.util.Map;
import java.util.OptionalLong;

/**
 * Says when a device's tables may be read from sysfs, where a read that meets a change can itself move a GID: only
 * after the device has been quiet, and then as seldom as will do. The worker reads; any thread stirs.
 */
final class QuietScan {
    static final long QUIET_MILLIS = 2_000;
    /** Some changes, such as a pod's addresses, may stir nothing. */
    static final long FRESH_MILLIS = 60_000;

    interface Scan {
        Map<Integer, GidTable> run() throws IOException;
    }

    private Map<Integer, GidTable> tables = Map.of();
    private long scannedAt;
    private long stirredAt;
    private long stirs;
    private boolean announced;

    QuietScan(long now) {
        stir(now);
    }

    /** Something has happened that may change a table. */
    synchronized void stir(long now) {
        stirredAt = now;
        stirs++;
        announced = false;
        tables = Map.of();
    }

    /** When the device will have been quiet for long enough, unless that has been announced. */
    synchronized OptionalLong due() {
        return announced ? OptionalLong.empty() : OptionalLong.of(stirredAt + QUIET_MILLIS);
    }

    /** True once for each time that the device has become quiet. */
    synchronized boolean announce(long now) {
        boolean news = !announced && now >= stirredAt + QUIET_MILLIS;
        announced |= news;
        return news;
    }

    /** The tables by port number. None while the device is not quiet, or if it was stirred during the scan. */
    Map<Integer, GidTable> tables(long now, Scan scan) throws IOException {
        long stirsBefore;
        synchronized (this) {
            if (now < stirredAt + QUIET_MILLIS || (!tables.isEmpty() && now < scannedAt + FRESH_MILLIS)) {
                return tables;
            }
            stirsBefore = stirs;
        }
        Map<Integer, GidTable> scanned = scan.run();
        synchronized (this) {
            if (stirs == stirsBefore) {
                tables = scanned;
                scannedAt = now;
            }
            return tables;
        }
    }
}
