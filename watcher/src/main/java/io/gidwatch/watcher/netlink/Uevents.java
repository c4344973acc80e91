package io.gidwatch.watcher.netlink;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.ByteBuffer;

/** The kernel's announcements of devices that come, go or are renamed, as udev hears them. */
public final class Uevents implements AutoCloseable {
    private static final int NETLINK_KOBJECT_UEVENT = 15;
    private static final int KERNEL_GROUP = 1;

    private final NetlinkSocket socket;

    public Uevents() throws IOException {
        socket = new NetlinkSocket(NETLINK_KOBJECT_UEVENT, KERNEL_GROUP);
    }

    /** Readable when {@link #takeRdmaNews} has work. */
    public int descriptor() {
        return socket.descriptor();
    }

    /** Takes all that has arrived, and says whether any of it may have been about an RDMA device. */
    public boolean takeRdmaNews() throws IOException {
        boolean news = false;
        try {
            for (ByteBuffer event = socket.receive(); event != null; event = socket.receive()) {
                // Also matches infiniband_verbs, whose device is added later and removed earlier.
                news |= UTF_8.decode(event).toString().contains("\0SUBSYSTEM=infiniband");
            }
        } catch (NetlinkSocket.Overrun e) {
            return true;
        }
        return news;
    }

    @Override
    public void close() {
        socket.close();
    }
}
