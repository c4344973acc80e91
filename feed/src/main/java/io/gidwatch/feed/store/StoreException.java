package io.gidwatch.feed.store;

import java.sql.SQLException;

/** The database failed, as when its disk is full. */
public final class StoreException extends RuntimeException {
    StoreException(SQLException cause) {
        super(cause.getMessage(), cause);
    }
}
