package io.gidwatch.watcher.simulated;

import java.util.List;

/** The kinds of simulated device. Each has one port. */
public enum Nic {
    /** RoCE v1 and v2, so that the first address has its v2 GID at index 3. */
    CONNECTX,
    /** RoCE v2 only: index 1. */
    SOFT_ROCE,
    INFINIBAND;

    List<Integer> versions() {
        return switch (this) {
            case CONNECTX -> List.of(1, 2);
            case SOFT_ROCE -> List.of(2);
            case INFINIBAND -> List.of(0);
        };
    }
}
