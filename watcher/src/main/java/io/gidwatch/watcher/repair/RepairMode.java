package io.gidwatch.watcher.repair;

/** Whether a watcher begins repairs by itself. In either mode it finishes one that was interrupted. */
public enum RepairMode {
    OFF,
    AUTO
}
