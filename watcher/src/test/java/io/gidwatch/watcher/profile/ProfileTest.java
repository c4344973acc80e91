package io.gidwatch.watcher.profile;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.gidwatch.roce.Gid;
import io.gidwatch.roce.GidEntry;
import io.gidwatch.roce.GidTable;
import io.gidwatch.schemas.PortName;
import io.gidwatch.schemas.Role;
import io.gidwatch.watcher.node.PortSettings;
import io.gidwatch.watcher.node.WatcherSettings;
import io.gidwatch.watcher.profile.Comparison.AsExpected;
import io.gidwatch.watcher.profile.Comparison.Differs;
import io.gidwatch.watcher.profile.Comparison.NotChecked;
import io.gidwatch.watcher.profile.PortFacts.State;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ProfileTest {
    private static final String GOOD = "fe80::1 fe80::1 10.0.0.8 10.0.0.8";

    private final WatcherSettings settings = new WatcherSettings();
    private final List<PortFacts> ports = new ArrayList<>();

    @ParameterizedTest
    @CsvSource({"a3-ultra, 8", "A3_Ultra, 8", "a4, 8", "a4x, 4"})
    void aSoundGoogleNodeFitsItsProfile(String base, int nics) {
        settings.profile.base = base;
        IntStream.range(0, nics).forEach(nic -> add(State.UP, 8896));
        assertThat(compare()).hasSize(1 + 3 * nics).allMatch(AsExpected.class::isInstance);
    }

    @Test
    void aSiteOverridesAndAddsToAShippedProfile() {
        settings.profile.base = "a4x";
        settings.profile.portCount = 1;
        settings.profile.mtu = 9000;
        settings.profile.ecn = true;
        add(State.UP, 8896);
        assertThat(differences()).containsExactly("mlx5_0 mtu is 8896 instead of 9000");
        assertThat(compare())
                .extracting(Comparison::setting)
                .containsExactly(Setting.PORT_COUNT, Setting.GIDS, Setting.LINK_LAYER, Setting.MTU, Setting.ECN);
        assertThat(new ProfileSettings("a4x").values()).containsEntry(Setting.MTU, "8896");
    }

    @Test
    void storageManagementAndUncabledPortsAreNotComputePorts() {
        settings.profile.portCount = 2;
        settings.profile.mtu = 9000;
        add(State.UP, 9000);
        add(State.UP, 9000);
        add(State.UP, 4200);
        add(State.UP, 1500);
        add(State.IDLE, 1500);
        assertThat(differences()).contains("port_count is 4 instead of 2");

        configure("mlx5_[01]").role = Role.COMPUTE;
        assertThat(differences()).isEmpty();

        settings.ports.clear();
        configure("mlx5_[23]").role = Role.OTHER;
        assertThat(differences()).isEmpty();

        expect("mlx5_2").mtu = 4000;
        assertThat(differences()).containsExactly("mlx5_2 mtu is 4200 instead of 4000");
    }

    @Test
    void eachValueComesFromTheEntryThatNamesThePortMostClosely() {
        settings.profile.mtu = 9000;
        expect("mlx5_[12]").mtu = 4200;
        expect("mlx5_2").mtu = 1500;
        configure("mlx5_3").role = Role.UNUSED;
        expect("mlx5_3").mtu = 1500;
        List.of(9000, 4200, 1500, 68).forEach(mtu -> add(State.UP, mtu));
        assertThat(compare()).hasSize(3).allMatch(AsExpected.class::isInstance);
    }

    @Test
    void aPortThatIsDownOrInAPodCountsButIsNotChecked() {
        settings.profile.portCount = 2;
        settings.profile.mtu = 9000;
        add(State.DOWN, 1500);
        add(State.IN_POD, 1500);
        assertThat(compare())
                .containsExactly(
                        new AsExpected(null, Setting.PORT_COUNT, "2"),
                        new NotChecked(name(0), Setting.MTU, "the port is down"),
                        new NotChecked(name(1), Setting.MTU, "a pod has taken the port's interface"));
    }

    @Test
    void aComputePortThatIsDownBecauseItIsInfiniBandDiffers() {
        settings.profile.linkLayer = Expected.LinkLayer.ETHERNET;
        ports.add(new PortFacts(
                name(0), State.IDLE, null, null, Map.of(Setting.LINK_LAYER, new Reading.Value("infiniband"))));
        assertThat(compare()).isEmpty();
        configure("mlx5_0").role = Role.COMPUTE;
        assertThat(differences()).containsExactly("mlx5_0 link_layer is infiniband instead of ethernet");
    }

    @Test
    void tooFewPortsDifferUnlessTheRestMayBeOutOfSight() {
        settings.profile.portCount = 2;
        add(State.UP, 9000);
        assertThat(differences()).containsExactly("port_count is 1 instead of 2");
        assertThat(settings.siteProfile().compare(ports, false)).singleElement().isInstanceOf(NotChecked.class);

        add(State.IDLE, 9000);
        assertThat(((Differs) compare().get(0)).remedy()).endsWith("not in use: mlx5_1.");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            fe80::1 fe80::1 10.0.0.8 10.0.0.8                         |
            fe80::1 fe80::1 10.0.0.8 10.0.0.8 - 10.1.0.1@ 10.1.0.1@   |
            fe80::1 fe80::1 10.0.0.8 - 10.0.0.8                       | [link_local, link_local, ipv4, empty, ipv4]
            fe80::1 fe80::1 10.1.0.1@ 10.1.0.1@ 10.0.0.8              | [link_local, link_local, empty, empty, ipv4]
            fe80::1 fe80::1 fd00::8 fd00::8                           | [link_local, link_local, ipv6, ipv6]
            fe80::1 - 10.0.0.8 10.0.0.8                               | [link_local, empty, ipv4, ipv4]
            fe80::1 fe80::1 10.0.0.8 10.0.0.8 10.0.0.9                | [link_local, link_local, ipv4, ipv4, ipv4]
            fe80::1 fe80::1 10.0.0.8 10.0.0.8@vlan7                   | [link_local, link_local, ipv4, ipv4 of vlan7]
            fe80::1@ fe80::1@ 10.0.0.8@ 10.0.0.8@                     |
            """)
    void theLayoutIsThatOfTheHostsEntries(String slots, String found) {
        settings.profile.base = "a4";
        settings.profile.portCount = 1;
        ports.add(PortFacts.ofTable(name(0), table(slots)));
        assertThat(differences())
                .isEqualTo(
                        found == null
                                ? List.of()
                                : List.of("mlx5_0 gids is " + found + " instead of [any, any, ipv4, ipv4]"));
    }

    @Test
    void whatADumpDoesNotShowIsNotChecked() {
        settings.profile.base = "a4";
        ports.add(PortFacts.ofTable(name(0), table(GOOD)));
        ports.add(PortFacts.ofTable(name(1), table("fe80::1 fe80::1")));
        assertThat(settings.siteProfile().compare(ports, false))
                .extracting(Comparison::setting, Object::getClass)
                .containsExactly(
                        tuple(Setting.PORT_COUNT, NotChecked.class),
                        tuple(Setting.GIDS, AsExpected.class),
                        tuple(Setting.LINK_LAYER, NotChecked.class),
                        tuple(Setting.MTU, NotChecked.class));
    }

    @Test
    void aRemedyKeepsAnOddNameOneWord() {
        PortFacts port = new PortFacts(name(0), State.UP, "a;b'", null, Map.of());
        assertThat(Remedies.of(port, Setting.PFC, "[3, 7]")).contains("mlnx_qos -i 'a;b'\\''' --pfc 0,0,0,1,0,0,0,1`");
    }

    private List<Comparison> compare() {
        settings.validate();
        return settings.siteProfile().compare(ports, true);
    }

    private List<String> differences() {
        return compare().stream()
                .filter(Differs.class::isInstance)
                .map(one -> (one.port() == null ? "" : one.port().getDevice() + " ") + ((Differs) one).what())
                .toList();
    }

    private PortSettings configure(String pattern) {
        return settings.ports.computeIfAbsent(pattern, key -> new PortSettings());
    }

    private Expected expect(String pattern) {
        configure(pattern).expect = new Expected();
        return configure(pattern).expect;
    }

    private void add(State state, int mtu) {
        Map<Setting, Reading> readings =
                Map.of(Setting.MTU, new Reading.Value("" + mtu), Setting.LINK_LAYER, new Reading.Value("ethernet"));
        ports.add(new PortFacts(name(ports.size()), state, "eth0", table(GOOD), readings));
    }

    static PortName name(int nic) {
        return PortName.newBuilder()
                .setId("id" + nic)
                .setDevice("mlx5_" + nic)
                .setNumber(1)
                .build();
    }

    /** Slots from 0, each "-" or an address. That is on eth0 unless "@" follows, with another interface or none. */
    private static GidTable table(String slots) {
        List<GidEntry> entries = new ArrayList<>();
        String[] words = slots.split(" ", -1);
        for (int index = 0; index < words.length; index++) {
            String[] parts = (words[index] + "@eth0").split("@", -1);
            if (!parts[0].equals("-")) {
                entries.add(new GidEntry(index, Gid.parse(parts[0]), 2, parts[1].isEmpty() ? null : parts[1], 2));
            }
        }
        return new GidTable(entries);
    }
}
