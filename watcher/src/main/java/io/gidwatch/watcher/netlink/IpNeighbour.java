package io.gidwatch.watcher.netlink;

import io.gidwatch.roce.Gid;

/**
 * An ARP or neighbour discovery entry.
 *
 * <pre>
 * 0        4         8       10      11     12
 * | family | ifindex | state | flags | type | attributes
 * </pre>
 */
public final class IpNeighbour extends IpObject {
    static final int RTM_NEWNEIGH = 28;
    static final int FIXED_BYTES = 12;
    static final int FLAGS = 10;
    static final int PROXY = 0x8;

    private static final int IFINDEX = 4;
    private static final int STATE = 8;
    private static final int TYPE = 11;

    private static final int NDA_DST = 1;
    private static final int NDA_CACHEINFO = 3;
    private static final int NDA_PROBES = 4;

    private static final int NOARP = 0x40;
    private static final int PERMANENT = 0x80;
    private static final int OFFLOADED = 0x20;
    private static final int UNICAST = 1;

    IpNeighbour(Message message) {
        super(message, FIXED_BYTES);
    }

    public int ifindex() {
        return fixed().getInt(IFINDEX);
    }

    /** False for those that the kernel learns, and will learn again. */
    boolean isConfigured() {
        int state = fixed().getChar(STATE);
        return (u8(FLAGS) & PROXY) != 0 || (state & PERMANENT) != 0 || ((state & NOARP) != 0 && u8(TYPE) == UNICAST);
    }

    @Override
    Message request() {
        return identity();
    }

    @Override
    Message identity() {
        Attributes attributes = attributes();
        attributes.remove(NDA_CACHEINFO, NDA_PROBES);
        return with(fixed().put(FLAGS, (byte) (u8(FLAGS) & ~OFFLOADED)).put(TYPE, (byte) 0), attributes);
    }

    @Override
    public String toString() {
        return address(NDA_DST).map(Gid::toString).orElse("?");
    }
}
