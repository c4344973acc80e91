package io.gidwatch.watcher.netlink;

import io.gidwatch.roce.Gid;
import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.Optional;
import java.util.Set;

/**
 * What route netlink says of a link or an address.
 *
 * <pre>
 *          0        1        2       3       4         8       12        16
 * link     | family |        | type          | ifindex | flags | changed | attributes
 * address  | family | prefix | flags | scope | ifindex | attributes
 * </pre>
 */
sealed interface RouteMessage {
    int RTM_NEWLINK = 16;
    int RTM_DELLINK = 17;
    int RTM_GETLINK = 18;
    int RTM_NEWADDR = 20;
    int RTM_DELADDR = 21;
    int RTM_GETADDR = 22;

    int LINK_BYTES = 16;
    int ADDRESS_BYTES = 8;
    int FAMILY = 0;
    int PREFIX = 1;
    int IFINDEX = 4;
    int FLAGS = 8;

    int AF_UNSPEC = 0;
    int AF_INET = 2;
    int AF_INET6 = 10;
    int IFF_UP = 0x1;
    int IFF_LOWER_UP = 0x10000;

    int IFLA_ADDRESS = 1;
    int IFLA_IFNAME = 3;
    int IFLA_LINK = 5;
    int IFLA_MASTER = 10;
    int IFLA_LINKINFO = 18;
    int IFLA_LINK_NETNSID = 37;
    int IFLA_EVENT = 44;
    int IFLA_INFO_KIND = 1;
    int IFLA_EVENT_BONDING_FAILOVER = 3;
    int IFA_ADDRESS = 1;
    int IFA_LOCAL = 2;

    /** For these kinds IFLA_LINK names the other end of a cable, which does not lie under them. */
    Set<String> PAIRED_KINDS = Set.of("veth", "netkit");

    HexFormat MAC = HexFormat.ofDelimiter(":");

    /**
     * An interface.
     *
     * @param parent the interface that it is made on, as for a VLAN or macvlan; 0 for none in this namespace
     * @param master the bond or bridge that it belongs to; 0 for none
     */
    record Link(int ifindex, String name, boolean up, boolean carrier, String mac, int parent, int master) {}

    /** An address of an interface, as the GID that it makes. */
    record Address(int ifindex, Gid gid, int prefix) {}

    record LinkIs(Link link, boolean failedOver) implements RouteMessage {}

    record LinkGone(int ifindex) implements RouteMessage {}

    record AddressIs(Address address) implements RouteMessage {}

    record AddressGone(Address address) implements RouteMessage {}

    /** Empty for a message of another kind, or one that lacks what its kind must have. */
    static Optional<RouteMessage> decode(Message message) {
        return switch (message.type()) {
            case RTM_NEWLINK, RTM_DELLINK -> link(message);
            case RTM_NEWADDR -> address(message).map(AddressIs::new);
            case RTM_DELADDR -> address(message).map(AddressGone::new);
            default -> Optional.empty();
        };
    }

    private static Optional<RouteMessage> link(Message message) {
        ByteBuffer fixed = message.payload();
        Attributes attributes = message.attributes(LINK_BYTES);
        String name = attributes.text(IFLA_IFNAME);
        // A bridge tells of its ports in the same messages under its own family, where RTM_DELLINK removes no link.
        if (name.isEmpty() || fixed.get(FAMILY) != AF_UNSPEC) {
            return Optional.empty();
        }
        int ifindex = fixed.getInt(IFINDEX);
        if (message.type() == RTM_DELLINK) {
            return Optional.of(new LinkGone(ifindex));
        }
        boolean madeOnLink = !attributes.has(IFLA_LINK_NETNSID)
                && !PAIRED_KINDS.contains(attributes.nested(IFLA_LINKINFO).text(IFLA_INFO_KIND));
        Link link = new Link(
                ifindex,
                name,
                (fixed.getInt(FLAGS) & IFF_UP) != 0,
                (fixed.getInt(FLAGS) & IFF_LOWER_UP) != 0,
                MAC.formatHex(attributes.bytes(IFLA_ADDRESS)),
                madeOnLink ? attributes.u32(IFLA_LINK) : 0,
                attributes.u32(IFLA_MASTER));
        return Optional.of(new LinkIs(link, attributes.u32(IFLA_EVENT) == IFLA_EVENT_BONDING_FAILOVER));
    }

    private static Optional<Address> address(Message message) {
        ByteBuffer fixed = message.payload();
        Attributes attributes = message.attributes(ADDRESS_BYTES);
        // Where there are both, IFA_ADDRESS is the far end of a point-to-point link.
        byte[] bytes = attributes.bytes(attributes.has(IFA_LOCAL) ? IFA_LOCAL : IFA_ADDRESS);
        boolean whole = (bytes.length == 4 && fixed.get(FAMILY) == AF_INET)
                || (bytes.length == 16 && fixed.get(FAMILY) == AF_INET6);
        return whole
                ? Optional.of(new Address(fixed.getInt(IFINDEX), Gid.of(bytes), Byte.toUnsignedInt(fixed.get(PREFIX))))
                : Optional.empty();
    }
}
