package io.gidwatch.watcher.node;

import io.gidwatch.schemas.watcher.WatcherState;
import java.util.Optional;

/** Where a watcher keeps its memory. Both methods throw {@link java.io.UncheckedIOException} when the disk fails. */
public interface Store {
    /** What was last saved; empty at the first start. The caller does not change it. */
    Optional<WatcherState> load();

    /** Replaces it, wholly or not at all. The caller does not change it afterwards. */
    void save(WatcherState state);
}
