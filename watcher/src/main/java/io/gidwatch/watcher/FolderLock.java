package io.gidwatch.watcher;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.Closeable;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Keeps a data folder to one watcher, or one server. The kernel lets go of the lock when the process ends, however it ends. */
public final class FolderLock implements Closeable {
    /** Closing any descriptor of a file drops the process's lock on it, so a second try here must not open it. */
    private static final Set<Path> HELD = ConcurrentHashMap.newKeySet();

    private final Path file;
    private final FileChannel channel;

    FolderLock(Path folder) throws IOException {
        this(folder, "watcher", "Stop it first, or look without disturbing it: gidwatch watch --print");
    }

    /**
     * Takes the lock, or throws with {@code advice} in the message.
     */
    public FolderLock(Path folder, String owner, String advice) throws IOException {
        file = Files.createDirectories(folder).toRealPath().resolve(owner + ".lock");
        String taken = "Another " + owner + " is running on " + folder + ". " + advice;
        if (!HELD.add(file)) {
            throw new IOException(taken);
        }
        try {
            channel = FileChannel.open(file, CREATE, WRITE);
            if (channel.tryLock() == null) {
                channel.close();
                throw new IOException(taken);
            }
        } catch (IOException e) {
            HELD.remove(file);
            throw e;
        }
    }

    /** Whether certainly no process holds the lock. */
    public static boolean isFree(Path folder, String owner) {
        try {
            Path file = folder.toRealPath().resolve(owner + ".lock");
            if (HELD.contains(file)) {
                return false;
            }
            try (FileChannel channel = FileChannel.open(file)) {
                return channel.tryLock(0, Long.MAX_VALUE, true) != null;
            }
        } catch (IOException e) {
            return e instanceof NoSuchFileException;
        }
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
