package io.gidwatch.watcher.netlink;

import static io.gidwatch.watcher.netlink.RouteMessage.IFA_ADDRESS;
import static io.gidwatch.watcher.netlink.RouteMessage.IFA_LOCAL;

import com.google.common.net.InetAddresses;
import io.gidwatch.roce.Gid;
import io.gidwatch.roce.Subnet;
import java.nio.ByteBuffer;
import java.util.List;

/** An address of an interface. {@link RouteMessage} draws the message. */
public final class IpAddress extends IpObject {
    private static final int SHORT_FLAGS = 2;

    private static final int IFA_BROADCAST = 4;
    private static final int IFA_CACHEINFO = 6;
    private static final int IFA_FLAGS = 8;

    // struct ifa_cacheinfo begins with two lifetimes, in seconds.
    private static final int PREFERRED = 0;
    private static final int VALID = 4;
    private static final int FOREVER = -1;

    /** In IPv6 this flag means a temporary address. */
    private static final int SECONDARY = 0x1;

    private static final int OPTIMISTIC = 0x4;
    private static final int DAD_FAILED = 0x8;
    private static final int DEPRECATED = 0x20;
    private static final int TENTATIVE = 0x40;
    private static final int MANAGES_TEMPORARIES = 0x100;
    private static final int NO_PREFIX_ROUTE = 0x200;
    private static final int STABLE_PRIVACY = 0x800;

    IpAddress(Message message) {
        super(message, RouteMessage.ADDRESS_BYTES);
    }

    /** A permanent address of global scope, as a network manager makes it. */
    public static IpAddress of(int ifindex, Gid gid, int prefix) {
        return of(ifindex, gid, prefix, 0);
    }

    private static IpAddress of(int ifindex, Gid gid, int prefix, int flags) {
        ByteBuffer fixed = Message.buffer(RouteMessage.ADDRESS_BYTES)
                .put(RouteMessage.FAMILY, (byte) (gid.isIpv4() ? RouteMessage.AF_INET : RouteMessage.AF_INET6))
                .put(RouteMessage.PREFIX, (byte) prefix)
                .putInt(RouteMessage.IFINDEX, ifindex);
        IpAddress bare = new IpAddress(new Message(RouteMessage.RTM_NEWADDR, 0, fixed));
        Attributes attributes = bare.attributes();
        ByteBuffer address =
                ByteBuffer.wrap(InetAddresses.forString(gid.toString()).getAddress());
        attributes.set(IFA_LOCAL, address);
        attributes.set(IFA_ADDRESS, address);
        attributes.set(IFA_FLAGS, flags);
        if (gid.isIpv4() && prefix < 31) {
            attributes.set(IFA_BROADCAST, ByteBuffer.allocate(4).putInt(0, address.getInt(0) | (-1 >>> prefix)));
        }
        return new IpAddress(bare.with(fixed, attributes));
    }

    /** The same IPv4 address alone in its subnet: it makes the same GID, but no route, and is nobody's primary. */
    public IpAddress alone() {
        return of(ifindex(), gid(), 32, NO_PREFIX_ROUTE);
    }

    public int ifindex() {
        return fixed().getInt(RouteMessage.IFINDEX);
    }

    public Gid gid() {
        return address(IFA_LOCAL).or(() -> address(IFA_ADDRESS)).orElseThrow();
    }

    public int prefix() {
        return u8(RouteMessage.PREFIX);
    }

    /** Around the peer, if it has one. */
    Subnet subnet() {
        return new Subnet(address(IFA_ADDRESS).orElseGet(this::gid), prefix() + (isIpv4() ? 96 : 0));
    }

    /** Whether the kernel would refuse one beside the other, whatever their flags and lifetimes. */
    public boolean isSameAs(IpAddress other) {
        return ifindex() == other.ifindex() && gid().equals(other.gid()) && prefix() == other.prefix();
    }

    /** Whether the other is, or would become, its secondary: the kernel then removes or promotes it when this goes. */
    public boolean isPrimaryOf(IpAddress other) {
        return isIpv4()
                && !has(SECONDARY)
                && ifindex() == other.ifindex()
                && prefix() == other.prefix()
                && !gid().equals(other.gid())
                && subnet().contains(other.subnet().base());
    }

    public boolean isSecondary() {
        return isIpv4() && has(SECONDARY);
    }

    /** Whether IPv6 is still looking for a duplicate. Until then it cannot be a route's source. */
    public boolean isTentative() {
        return has(TENTATIVE) && !isDuplicate();
    }

    public boolean isDuplicate() {
        return has(DAD_FAILED);
    }

    /** Whether IPv6 autoconfiguration gave it properties or offspring that no request can give it again. */
    public boolean isAutoconfigured() {
        return !isIpv4() && has(SECONDARY | MANAGES_TEMPORARIES | STABLE_PRIVACY);
    }

    /** Whether its lease ends within so many seconds. */
    public boolean expiresWithin(long seconds) {
        ByteBuffer lifetimes = attributes().buffer(IFA_CACHEINFO);
        return lifetimes.limit() > VALID
                && lifetimes.getInt(VALID) != FOREVER
                && Integer.toUnsignedLong(lifetimes.getInt(VALID)) <= seconds;
    }

    /** As it would be so many seconds later. */
    public IpAddress after(long seconds) {
        Attributes attributes = attributes();
        ByteBuffer lifetimes = attributes.buffer(IFA_CACHEINFO);
        if (lifetimes.limit() <= VALID) {
            return this;
        }
        for (int offset : List.of(PREFERRED, VALID)) {
            int left = lifetimes.getInt(offset);
            if (left != FOREVER) {
                lifetimes.putInt(offset, (int) Math.max(0, Integer.toUnsignedLong(left) - seconds));
            }
        }
        attributes.set(IFA_CACHEINFO, lifetimes);
        return new IpAddress(with(fixed(), attributes));
    }

    private int flags() {
        Attributes attributes = attributes();
        return attributes.has(IFA_FLAGS) ? attributes.u32(IFA_FLAGS) : u8(SHORT_FLAGS);
    }

    private boolean has(int flags) {
        return (flags() & flags) != 0;
    }

    @Override
    Message request() {
        Attributes attributes = attributes();
        if (has(DEPRECATED) && attributes.has(IFA_CACHEINFO)) {
            // IPv4 lists a permanent address as preferred for ever even when it is deprecated.
            attributes.set(IFA_CACHEINFO, attributes.buffer(IFA_CACHEINFO).putInt(PREFERRED, 0));
        }
        return with(fixed(), attributes);
    }

    @Override
    Message identity() {
        Attributes attributes = attributes();
        attributes.remove(IFA_CACHEINFO);
        attributes.set(IFA_FLAGS, flags() & ~(OPTIMISTIC | DEPRECATED | TENTATIVE));
        return with(fixed().put(SHORT_FLAGS, (byte) 0), attributes);
    }

    @Override
    public String toString() {
        return gid() + "/" + prefix();
    }
}
