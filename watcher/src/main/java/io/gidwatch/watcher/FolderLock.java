package io.gidwatch.watcher;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.Closeable;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Keeps a data folder to one watcher. The kernel lets go of the lock when the process ends, however it ends. */
final class FolderLock implements Closeable {
    /** Closing any descriptor of a file drops the process's lock on it, so a second try here must not open it. */
    private static final Set<Path> HELD = ConcurrentHashMap.newKeySet();

    private final Path file;
    private final FileChannel channel;

    FolderLock(Path folder) throws IOException {
        file = Files.createDirectories(folder).toRealPath().resolve("watcher.lock");
        if (!HELD.add(file)) {
            throw taken(folder);
        }
        try {
            channel = FileChannel.open(file, CREATE, WRITE);
            if (channel.tryLock() == null) {
                channel.close();
                throw taken(folder);
            }
        } catch (IOException e) {
            HELD.remove(file);
            throw e;
        }
    }

    private static IOException taken(Path folder) {
        return new IOException("Another watcher is running on " + folder
                + ". Stop it first, or look without disturbing it: gidwatch watch --print");
    }

    @Override
    public void close() throws IOException {
        try {
            channel.close();
        } finally {
            HELD.remove(file);
        }
    }
}
