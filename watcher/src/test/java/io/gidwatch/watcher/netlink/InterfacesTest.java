package io.gidwatch.watcher.netlink;

import static io.gidwatch.watcher.netlink.Wire.DOWN;
import static io.gidwatch.watcher.netlink.Wire.NO_CARRIER;
import static io.gidwatch.watcher.netlink.Wire.RUNNING;
import static io.gidwatch.watcher.netlink.Wire.address;
import static io.gidwatch.watcher.netlink.Wire.addressGone;
import static io.gidwatch.watcher.netlink.Wire.link;
import static io.gidwatch.watcher.netlink.Wire.linkGone;
import static io.gidwatch.watcher.netlink.Wire.mac;
import static io.gidwatch.watcher.netlink.Wire.madeOn;
import static io.gidwatch.watcher.netlink.Wire.master;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Joiner;
import com.google.common.primitives.Bytes;
import io.gidwatch.roce.Gid;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class InterfacesTest {
    private static final byte[] MAC = mac("02:00:00:00:00:01");

    private final Interfaces interfaces = new Interfaces();

    @BeforeEach
    void gpu0HasAnAddress() {
        assertThat(words(hear(link(2, "gpu0", RUNNING, MAC), address(2, "192.0.2.10"))))
                .containsExactly("gpu0 LINK_ADDED", "gpu0 ADDRESS_ADDED 192.0.2.10/24");
    }

    @Test
    void aRenewedLeaseOrANewMtuIsNoChange() {
        byte[] lifetimes = Wire.attribute(6, new byte[16]);

        assertThat(hear(address(2, "192.0.2.10", lifetimes), link(2, "gpu0", RUNNING, MAC, Wire.number(4, 9000))))
                .isEmpty();
    }

    @Test
    void carrierIsToldApartFromTakingTheLinkDown() {
        List<LinkChange> changes = hear(
                link(2, "gpu0", NO_CARRIER, MAC),
                link(2, "gpu0", RUNNING, MAC),
                link(2, "gpu0", DOWN, MAC),
                link(2, "gpu0", RUNNING, MAC));

        assertThat(words(changes))
                .containsExactly("gpu0 CARRIER_LOST", "gpu0 CARRIER_GAINED", "gpu0 LINK_DOWN", "gpu0 LINK_UP");
    }

    @Test
    void oneMessageCanCarrySeveralChanges() {
        hear(link(3, "bond0", RUNNING));

        assertThat(words(hear(link(2, "rail0", RUNNING, mac("02:00:00:00:00:02"), master(3)))))
                .containsExactly(
                        "rail0 RENAMED gpu0", "rail0 MAC_CHANGED 02:00:00:00:00:02", "rail0 MASTER_CHANGED bond0");
    }

    @Test
    void aVlanOnABondLiesOverTheBondsMembers() {
        hear(link(3, "bond0", RUNNING), link(2, "gpu0", RUNNING, MAC, master(3)), link(4, "gpu1", RUNNING, master(3)));
        hear(link(5, "bond0.7", RUNNING, madeOn("vlan", 3)), link(6, "eth0", RUNNING));

        assertThat(hear(address(5, "2001:db8::7"), linkGone(5, "bond0.7")))
                .extracting(LinkChange::stack)
                .containsExactly(Set.of(5, 3, 2, 4), Set.of(5, 3, 2, 4));
        assertThat(words(hear(link(3, "bond0", RUNNING, Wire.number(44, 3))))).containsExactly("bond0 BOND_FAILOVER");
    }

    @Test
    void neitherAVethPeerNorAParentInAnotherNamespaceLiesUnderALink() {
        List<LinkChange> changes = hear(
                link(7, "peer", RUNNING, madeOn("veth", 2)),
                link(8, "guest", RUNNING, madeOn("macvlan", 2), Wire.number(37, 0)));

        assertThat(changes).extracting(LinkChange::stack).containsExactly(Set.of(7), Set.of(8));
    }

    @Test
    void aDumpAfterAnOverrunYieldsOnlyTheDifference() {
        hear(link(5, "gpu0.7", RUNNING, madeOn("vlan", 2)), address(2, "192.0.2.11"));
        byte[] dump =
                Bytes.concat(link(2, "gpu0", NO_CARRIER, MAC), address(2, "192.0.2.11"), address(2, "192.0.2.12"));

        assertThat(words(interfaces.replace(DecoderTest.route(dump), 0)))
                .containsExactly(
                        "gpu0 ADDRESS_REMOVED 192.0.2.10/24",
                        "gpu0.7 LINK_REMOVED",
                        "gpu0 CARRIER_LOST",
                        "gpu0 ADDRESS_ADDED 192.0.2.12/24");
    }

    @Test
    void aPodsGidIsNotGivenToTheHostInterfaceWithTheSameIndex() {
        assertThat(interfaces.owner(2, Gid.parse("192.0.2.10"), 0)).contains("gpu0");
        assertThat(interfaces.owner(2, Gid.parse("fe80::ff:fe00:1"), 0)).contains("gpu0");
        assertThat(interfaces.owner(2, Gid.parse("192.0.2.99"), 0)).isEmpty();
    }

    @Test
    void aGidKeepsItsNameWhileTheTableLagsBehindNetlink() {
        hear(addressGone(2, "192.0.2.10"), link(2, "gpu0", RUNNING, mac("02:00:00:00:00:02")));

        assertThat(interfaces.owner(2, Gid.parse("192.0.2.10"), 0)).contains("gpu0");
        assertThat(interfaces.owner(2, Gid.parse("fe80::ff:fe00:1"), 0)).contains("gpu0");
    }

    @Test
    void anAddressThatTheHostGaveUpCanBecomeAPodsUnderTheSameIndex() {
        hear(addressGone(2, "192.0.2.10"));

        assertThat(interfaces.owner(2, Gid.parse("192.0.2.10"), 5_000)).contains("gpu0");
        assertThat(interfaces.owner(2, Gid.parse("192.0.2.10"), 5_001)).isEmpty();
    }

    @Test
    void theGidsOfAnInterfaceThatHasJustGoneAreNotTakenForAPods() {
        interfaces.apply(new RouteMessage.LinkGone(2), 0);

        assertThat(interfaces.owner(2, Gid.parse("192.0.2.10"), 0)).contains("gpu0");
    }

    private List<LinkChange> hear(byte[]... messages) {
        return DecoderTest.route(Bytes.concat(messages)).stream()
                .flatMap(message -> interfaces.apply(message, 0).stream())
                .toList();
    }

    private static List<String> words(List<LinkChange> changes) {
        return changes.stream()
                .map(LinkChange::event)
                .map(event -> Joiner.on(' ').skipNulls().join(event.getNetdev(), event.getKind(), event.getValue()))
                .toList();
    }
}
