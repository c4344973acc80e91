package io.gidwatch.watcher.libc;

import static io.gidwatch.watcher.libc.Libc.C;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;

/** Lets one thread sleep until a descriptor has something to read, or another thread wakes it. */
public final class Poller implements AutoCloseable {
    // struct pollfd: int descriptor, short events asked for, short events that happened.
    private static final int POLLFD_BYTES = 8;
    private static final short POLLIN = 1;

    private final int bell;

    public Poller() throws IOException {
        bell = Libc.check("eventfd", C.eventfd(0, Libc.O_NONBLOCK | Libc.O_CLOEXEC));
    }

    /**
     * May also return early. Negative descriptors are ignored.
     *
     * @param timeoutMillis -1 for none
     * @return whether {@link #wake} has been called since the last return
     */
    public boolean await(List<Integer> descriptors, int timeoutMillis) throws IOException {
        List<Integer> all = new ArrayList<>(descriptors);
        all.add(bell);
        ByteBuffer set = ByteBuffer.allocate(all.size() * POLLFD_BYTES).order(ByteOrder.nativeOrder());
        all.forEach(descriptor -> set.putInt(descriptor).putShort(POLLIN).putShort((short) 0));
        if (C.poll(set.array(), all.size(), timeoutMillis) < 0 && Libc.errno() != Libc.EINTR) {
            throw Libc.failure("poll", Libc.errno());
        }
        return C.read(bell, new byte[Long.BYTES], Long.BYTES) > 0;
    }

    public void wake() {
        C.eventfd_write(bell, 1);
    }

    @Override
    public void close() {
        C.close(bell);
    }
}
