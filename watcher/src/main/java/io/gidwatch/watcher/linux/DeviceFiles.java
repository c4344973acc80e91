package io.gidwatch.watcher.linux;

import static io.gidwatch.watcher.libc.Libc.C;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.gidwatch.watcher.libc.Libc;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;

/** Hears, through inotify, when a uverbs file of /dev/infiniband is opened, made, removed or given other rights. */
final class DeviceFiles implements AutoCloseable {
    private static final int IN_ATTRIB = 0x4;
    private static final int IN_OPEN = 0x20;
    private static final int IN_CREATE = 0x100;
    private static final int IN_DELETE = 0x200;
    private static final int IN_Q_OVERFLOW = 0x4000;
    private static final int CHANGES = IN_ATTRIB | IN_CREATE | IN_DELETE;

    // struct inotify_event:  0 watch | 4 mask | 8 cookie | 12 length of name | 16 name
    private static final int MASK = 4;
    private static final int NAME_LENGTH = 12;
    private static final int NAME = 16;

    record News(boolean opened, boolean changed) {}

    private final Path folder;
    private final int descriptor;

    DeviceFiles(Path folder) throws IOException {
        this.folder = folder;
        descriptor = Libc.check("inotify", C.inotify_init1(Libc.O_NONBLOCK | Libc.O_CLOEXEC));
    }

    /** The folder comes and goes with the devices, and its watch with it, so this is called again and again. */
    void watch() throws IOException {
        Libc.check(folder.toString(), C.inotify_add_watch(descriptor, folder.toString(), IN_OPEN | CHANGES));
    }

    /** Readable when {@link #take} has work. */
    int descriptor() {
        return descriptor;
    }

    News take() {
        ByteBuffer events = ByteBuffer.allocate(4096).order(ByteOrder.nativeOrder());
        long length = C.read(descriptor, events.array(), events.capacity());
        int seen = 0;
        for (int at = 0; at < length; at += NAME + events.getInt(at + NAME_LENGTH)) {
            int mask = events.getInt(at + MASK);
            String name = new String(events.array(), at + NAME, events.getInt(at + NAME_LENGTH), UTF_8);
            if ((mask & IN_Q_OVERFLOW) != 0) {
                seen |= IN_OPEN | CHANGES;
            } else if (name.startsWith("uverbs")) {
                seen |= mask;
            }
        }
        return new News((seen & IN_OPEN) != 0, (seen & CHANGES) != 0);
    }

    @Override
    public void close() {
        C.close(descriptor);
    }
}
