package io.gidwatch.node;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gidwatch.schemas.PortName;
import io.gidwatch.watcher.profile.Setting;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ProfileConfigTest {
    private static final PortName PORT =
            PortName.newBuilder().setId("a").setDevice("mlx5_0").setNumber(1).build();

    @TempDir
    Path folder;

    private Set<Setting> stated(String watcher) throws IOException {
        Path file = Files.writeString(folder.resolve("g.yaml"), "watcher:\n" + watcher.indent(2));
        return ConfigFile.read(file, NodeConfig.class).watcher.siteProfile().settingsOf(PORT);
    }

    @Test
    void aShippedProfileIsNamedInOneLine() throws IOException {
        assertThat(stated("profile: A4X")).containsExactly(Setting.GIDS, Setting.LINK_LAYER, Setting.MTU);
    }

    @Test
    void everySettingCanBeStated() throws IOException {
        assertThat(stated("""
                profile:
                  port_count: 8
                  gids: [link-local, any, IPv4, ipv6]
                  link_layer: Ethernet
                  rate_gbps: 400
                  ecn: true
                  cnp_dscp: 48
                  cnp_priority: 6
                  pfc: [3]
                  trust: DSCP
                  tos: 106
                ports:
                  mlx5_0: { expect: { mtu: 9000 } }
                """)).hasSize(Setting.values().length - 1);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            profile: a5                              | is not one of a3-ultra, a4, a4x
            profile: {mtu: 9}                        | watcher.profile.mtu must be from 68 to 65535
            profile: {port_count: 0}                 | watcher.profile.port_count must be from 1
            profile: {pfc: [0,0,0,1,0,0,0,0]}        | such as [3]
            profile: {pfc: 3}                        | watcher.profile.pfc must be a list
            profile: {rate_gbps: 400G}               | watcher.profile.rate_gbps must be a number
            profile: {gids: [ip4]}                   | one of any, link_local, ipv4, ipv6
            ports: {a: {expect: {tos: 256}}}         | watcher.ports.a.expect.tos must be from 0 to 255
            ports: {a: {expect: {port_count: 2}}}    | port_count is not a known key
            """)
    void aMistakeIsNamed(String watcher, String message) {
        assertThatThrownBy(() -> stated(watcher))
                .isInstanceOf(BadInputException.class)
                .hasMessageContaining(message);
    }
}
