package io.gidwatch.roce;

import com.google.common.net.InetAddresses;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;

/** The 128 bits of a GID. In RoCE they are an IPv6 address, or an IPv4 address mapped into one. */
public record Gid(long high, long low) {
    private static final long LINK_LOCAL_PREFIX = 0xfe80L << 48;
    private static final long IPV4_MAPPED = 0xffffL << 32;

    /** From a 4-byte IPv4 address, or from 16 bytes in network order. */
    public static Gid of(byte[] address) {
        ByteBuffer bytes = ByteBuffer.wrap(address);
        return address.length == 4
                ? new Gid(0, IPV4_MAPPED | Integer.toUnsignedLong(bytes.getInt()))
                : new Gid(bytes.getLong(), bytes.getLong());
    }

    /**
     * From any spelling of an IPv4 or IPv6 address.
     *
     * @throws IllegalArgumentException if it is neither
     */
    public static Gid parse(String text) {
        return of(InetAddresses.forString(text).getAddress());
    }

    public boolean isIpv4() {
        return high == 0 && (low >>> 32) == (IPV4_MAPPED >>> 32);
    }

    public boolean isLinkLocal() {
        return high == LINK_LOCAL_PREFIX;
    }

    /** Whether this is what an empty slot reads as: all zeros, or the link-local prefix alone. */
    public boolean isEmpty() {
        return low == 0 && (high == 0 || isLinkLocal());
    }

    /** Whether traffic from it can cross a router. As in NCCL, 169.254/16 counts. */
    public boolean isRoutable() {
        return !isEmpty() && !isLinkLocal();
    }

    /** Dotted IPv4, or compressed IPv6. */
    @Override
    public String toString() {
        try {
            return InetAddresses.toAddrString(InetAddress.getByAddress(
                    ByteBuffer.allocate(16).putLong(high).putLong(low).array()));
        } catch (UnknownHostException e) {
            throw new AssertionError("16 bytes are always an address", e);
        }
    }
}
