package io.gidwatch.watcher.node;

import io.gidwatch.schemas.watcher.WatcherState;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A store without a disk. Hand it to the next {@link NodeWatch} to simulate a restart. */
public final class MemoryStore implements Store {
    private @Nullable WatcherState state;

    @Override
    public Optional<WatcherState> load() {
        return Optional.ofNullable(state);
    }

    @Override
    public void save(WatcherState state) {
        this.state = state;
    }
}
