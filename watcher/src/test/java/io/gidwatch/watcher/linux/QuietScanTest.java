package io.gidwatch.watcher.linux;

import static io.gidwatch.watcher.linux.QuietScan.FRESH_MILLIS;
import static io.gidwatch.watcher.linux.QuietScan.QUIET_MILLIS;
import static org.assertj.core.api.Assertions.assertThat;

import io.gidwatch.roce.GidTable;
import java.io.IOException;
import java.util.Map;
import org.junit.jupiter.api.Test;

class QuietScanTest {
    private static final Map<Integer, GidTable> TABLES = Map.of(1, GidTable.EMPTY);

    private final QuietScan quiet = new QuietScan(0);
    private int scans;

    @Test
    void sysfsIsNotReadUntilTheDeviceHasBeenQuiet() throws IOException {
        quiet.stir(500);

        assertThat(tables(500 + QUIET_MILLIS - 1)).isEmpty();
        assertThat(scans).isZero();
        assertThat(tables(500 + QUIET_MILLIS)).isEqualTo(TABLES);
    }

    @Test
    void anUnstirredTableIsReadAgainOnlyWhenItIsOld() throws IOException {
        tables(QUIET_MILLIS);

        assertThat(tables(QUIET_MILLIS + FRESH_MILLIS - 1)).isEqualTo(TABLES);
        assertThat(scans).isEqualTo(1);
        tables(QUIET_MILLIS + FRESH_MILLIS);
        assertThat(scans).isEqualTo(2);
    }

    @Test
    void aScanThatMetAChangeIsDiscarded() throws IOException {
        assertThat(quiet.tables(QUIET_MILLIS, () -> {
                    quiet.stir(QUIET_MILLIS);
                    return TABLES;
                }))
                .isEmpty();
    }

    @Test
    void eachQuietIsAnnouncedOnce() {
        assertThat(quiet.due()).hasValue(QUIET_MILLIS);
        assertThat(quiet.announce(QUIET_MILLIS - 1)).isFalse();
        assertThat(quiet.announce(QUIET_MILLIS)).isTrue();
        assertThat(quiet.announce(QUIET_MILLIS)).isFalse();
        assertThat(quiet.due()).isEmpty();
    }

    private Map<Integer, GidTable> tables(long now) throws IOException {
        return quiet.tables(now, () -> {
            scans++;
            return TABLES;
        });
    }
}
