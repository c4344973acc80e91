package io.gidwatch.watcher.linux;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;

/** The files through which an operator and the watcher's systemd unit tell of a driver reload. */
record RunFolder(Path folder) {
    Path hold() {
        return folder.resolve("hold");
    }

    /** Asked every second, so by the call that makes no exception for a missing file. */
    boolean hasHold() {
        return hold().toFile().exists();
    }

    /** The unit writes there when openibd last started, in microseconds since boot. Without it, this is 0. */
    long driverLoadedMillis() {
        try {
            String micros = Files.readString(folder.resolve("driver-loaded")).strip();
            return TimeUnit.MICROSECONDS.toMillis(Long.parseLong(micros));
        } catch (IOException | NumberFormatException unknown) {
            return 0;
        }
    }
}
