package io.gidwatch.watcher.node;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import io.gidwatch.schemas.PortName;
import io.gidwatch.schemas.Role;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

class WatcherSettingsTest {
    @Test
    void theSnapshotPeriodIsAnHourAtMost() {
        WatcherSettings settings = new WatcherSettings();
        settings.snapshotPeriod = Duration.ofHours(1);
        settings.validate();
        settings.snapshotPeriod = Duration.ofHours(1).plusMillis(1);
        assertThatThrownBy(settings::validate).hasMessage("watcher.snapshot_period must be from 100ms to 1h");
    }

    @Test
    void aBadValueIsRefusedByItsKey() {
        assertRefused("watcher.lost_after", settings -> settings.lostAfter = Duration.ZERO);
        assertRefused("watcher.flaps", settings -> settings.flaps = 1);
        assertRefused("watcher.spool_megabytes", settings -> settings.spoolMegabytes = 0);
        assertRefused("watcher.ports.mlx5_0 is empty", settings -> settings.ports.put("mlx5_0", null));
        assertRefused("watcher.ports.mlx5_[ is not", settings -> port(settings, "mlx5_["));
        assertRefused("watcher.ports.a.gid_index", settings -> port(settings, "a").gidIndex = -1);
        assertRefused("watcher.ports.a.address", settings -> port(settings, "a").address = "10.0.0.0/33");
        assertRefused("watcher.ports.a.address", settings -> port(settings, "a").address = "gpu-net");
    }

    @Test
    void eachValueComesFromTheEntryThatNamesThePortMostClosely() {
        WatcherSettings settings = new WatcherSettings();
        PortSettings every = port(settings, "mlx5_*");
        every.role = Role.COMPUTE;
        every.gidIndex = 3;
        port(settings, "mlx5_1").role = Role.OTHER;
        port(settings, "mlx5_1:2").role = Role.UNUSED;

        assertThat(List.of(name("mlx5_1", 1), name("mlx5_1", 2), name("mlx5_10", 1), name("rxe0", 1)))
                .map(settings::forPort)
                .extracting(port -> port.role, port -> port.gidIndex)
                .containsExactly(
                        tuple(Role.OTHER, 3), tuple(Role.UNUSED, 3), tuple(Role.COMPUTE, 3), tuple(null, null));
    }

    private static void assertRefused(String message, Consumer<WatcherSettings> mistake) {
        WatcherSettings settings = new WatcherSettings();
        mistake.accept(settings);
        assertThatThrownBy(settings::validate)
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageStartingWith(message);
    }

    private static PortSettings port(WatcherSettings settings, String pattern) {
        return settings.ports.computeIfAbsent(pattern, key -> new PortSettings());
    }

    private static PortName name(String device, int number) {
        return PortName.newBuilder()
                .setId(device)
                .setDevice(device)
                .setNumber(number)
                .build();
    }
}
