package io.gidwatch.watcher;

import io.gidwatch.schemas.NodeEvent;
import java.io.IOException;

/** Where a watcher's events go. It numbers them. Called on the watcher's worker thread. */
interface Outlet extends AutoCloseable {
    void publish(NodeEvent event);

    /** How many events have been lost on the way since the start. */
    long dropped();

    @Override
    void close() throws IOException;
}
