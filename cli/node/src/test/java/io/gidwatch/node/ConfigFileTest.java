package io.gidwatch.node;

import static java.nio.charset.StandardCharsets.UTF_16;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.gidwatch.schemas.FaultKind;
import io.gidwatch.schemas.Response;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class ConfigFileTest {
    private static final String FULL = """
            cluster: prod
            mode: Act
            policy:
              release_after: 1h30m
              fleet_nodes: 010
              strict: true
              partitions: [gpu, no]
              faults:
                Link-Down: REPORT
            """;

    public enum Mode {
        OBSERVE,
        ACT
    }

    public static final class Rules {
        public Duration releaseAfter = Duration.ofMinutes(2);
        public int fleetNodes = 8;
        public boolean strict;
        public List<String> partitions = List.of();
        public Map<FaultKind, Response> faults = Map.of();
    }

    public static final class Server extends NodeConfig {
        public Mode mode = Mode.OBSERVE;
        public Rules policy = new Rules();
    }

    @TempDir
    Path folder;

    private <T> T read(String text, Class<T> type) throws IOException {
        return ConfigFile.read(Files.writeString(folder.resolve("g.yaml"), text), type);
    }

    static Stream<String> spellings() {
        return Stream.of(
                FULL,
                "\uFEFF" + FULL,
                FULL.replace("\n", "\r\n"),
                "---\n" + FULL + "---\n",
                FULL.replace("\n", " # why\n\n"),
                FULL.strip());
    }

    @ParameterizedTest
    @MethodSource("spellings")
    void everySpellingOfAFileGivesTheSameSettings(String text) throws IOException {
        Server config = read(text, Server.class);

        assertThat(config.cluster).isEqualTo("prod");
        assertThat(config.mode).isEqualTo(Mode.ACT);
        assertThat(config.policy.releaseAfter).isEqualTo(Duration.ofMinutes(90));
        assertThat(config.policy.fleetNodes).isEqualTo(10);
        assertThat(config.policy.strict).isTrue();
        assertThat(config.policy.partitions).containsExactly("gpu", "no");
        assertThat(config.policy.faults).isEqualTo(Map.of(FaultKind.LINK_DOWN, Response.REPORT));
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "\uFEFF", "# nothing yet\n", "---\n", "policy:\nkafka:\n", "policy:\n  faults:\n"})
    void emptyFilesAndSectionsGiveTheDefaults(String text) throws IOException {
        assertThat(read(text, Server.class)).usingRecursiveComparison().isEqualTo(new Server());
    }

    @ParameterizedTest
    @ValueSource(strings = {"a=x=1\nb=old\n", "\uFEFFa = x=1 \r\n\r\n# why\r\nb: old"})
    void aKafkaFileBesideTheConfigurationFillsInWhatKafkaLeavesOut(String properties) throws IOException {
        Files.writeString(folder.resolve("client.properties"), properties);

        NodeConfig config = read("kafka_file: client.properties\nkafka: {b: new}", NodeConfig.class);

        assertThat(config.kafka).isEqualTo(Map.of("a", "x=1", "b", "new"));
    }

    @Test
    void aKafkaFileThatCannotBeReadIsNamedAndNotQuoted() throws IOException {
        assertThatThrownBy(() -> read("\nkafka_file: client.properties", NodeConfig.class))
                .isInstanceOf(BadInputException.class)
                .hasMessageContainingAll("line 2: kafka_file", "client.properties: no such file");

        Files.writeString(folder.resolve("client.properties"), "password=hush\\" + "unsaid");
        assertThatThrownBy(() -> read("kafka_file: client.properties", NodeConfig.class))
                .isInstanceOf(BadInputException.class)
                .hasMessageContaining("backslash twice")
                .hasMessageNotContaining("hush");
    }

    @Test
    void aNodeSkipsTheServersKeys() throws IOException {
        assertThat(read(FULL, NodeConfig.class).cluster).isEqualTo("prod");
        assertThatThrownBy(() -> read("polcy:\n", NodeConfig.class))
                .hasMessageContaining(
                        "polcy is not a known key. Allowed here: act, cluster, feed, hook, http, kafka, kafka_file");
    }

    @Test
    void portsAreConfiguredByNameOrGlobInTheFilesOrder() throws IOException {
        String text = """
                watcher:
                  ports:
                    mlx5_*: {role: Compute, gid_index: 3}
                    mlx4_0:2:
                      address: fd00::/64
                """;

        NodeConfig config = read(text, NodeConfig.class);

        assertThat(config.watcher.ports.keySet()).containsExactly("mlx5_*", "mlx4_0:2");
        assertThat(config.watcher.ports.get("mlx5_*").gidIndex).isEqualTo(3);
        assertThat(config.watcher.ports.get("mlx4_0:2").address).isEqualTo("fd00::/64");
    }

    static Stream<Arguments> mistakes() {
        return Stream.of(
                arguments(
                        "policy:\n  fleet: 3", 2, "policy.fleet is not a known key. Allowed here: faults, fleet_nodes"),
                arguments("mode: act\n\nmode: observe", 3, "mode is already set on line 1"),
                arguments("policy:\n faults:\n  gid_lost: drain\n  GID_LOST: report", 4, "already set on line 3"),
                arguments(
                        "policy:\n faults:\n  gid_gone: drain", 3, "gid_gone is not a known key. Allowed here: gid_m"),
                arguments("policy:\n faults:\n  gid_lost: unknown", 3, "policy.faults.gid_lost must be one of"),
                arguments("mode: 1", 1, "mode must be one of observe, act"),
                arguments("mode:", 1, "mode has no value. It must be one of observe, act"),
                arguments("cluster:", 1, "cluster has no value. It must be text"),
                arguments("cluster: null", 1, "cluster is null"),
                arguments("policy: ~", 1, "policy is null"),
                arguments("policy: strict", 1, "policy must be a section"),
                arguments("policy: ''", 1, "policy must be a section"),
                arguments("kafka: broker:9092", 1, "kafka must be a section"),
                arguments("kafka: [a]", 1, "kafka must be a section"),
                arguments("policy:\n  release_after: 120", 2, "must be a duration with a unit (ms, s, m, h or d)"),
                arguments("policy:\n  fleet_nodes: 2.5", 2, "policy.fleet_nodes must be a whole number"),
                arguments("policy:\n  fleet_nodes: ''", 2, "policy.fleet_nodes must be a whole number"),
                arguments("policy:\n  fleet_nodes: 'null'", 2, "policy.fleet_nodes must be a whole number"),
                arguments("policy:\n  fleet_nodes: 99999999999", 2, "policy.fleet_nodes must be a whole number"),
                arguments("policy:\n  strict: maybe", 2, "policy.strict must be true or false"),
                arguments("policy:\n  partitions: gpu", 2, "policy.partitions must be a list"),
                arguments("policy:\n  partitions:", 2, "policy.partitions has no value. It must be a list"),
                arguments("policy:\n  partitions:\n  - a\n  - b: c", 4, "policy.partitions[1] must be text"),
                arguments("policy:\n\tstrict: true", 2, "no tab"),
                arguments("policy:\n  strict: true\n\tfleet_nodes: 3", 3, "no tab"),
                arguments("cluster: a\nmode:act\nnode: b", 2, "the space after each key's colon"),
                arguments("cluster: 'a\nmode: act\n", 1, "quotes and brackets are closed"),
                arguments("cluster: &a x\nnode: *a", 2, "aliases and tags are not read"),
                arguments("cluster: a\n---\nmode: act", 3, "a second YAML document"),
                arguments("cluster: a\nmode:\u00A0act\nnode: b", 2, "no-break or invisible space"),
                arguments("policy:\n\u00A0\u00A0strict: true", 2, "no-break or invisible space"),
                arguments("kafka:\n  sasl.mechanism: PLAIN\u00A0", 2, "no-break or invisible space"),
                arguments("```yaml\ncluster: a\n```", 1, "Markdown fence"),
                arguments("watcher:\n  flaps: 1", 2, "watcher.flaps must be from 2"),
                arguments("watcher:\n ports:\n  mlx4_0:2:\n   gid_index: -1", 4, "gid_index must be from 0"),
                arguments("watcher:\n ports:\n  mlx5_0:\n   gid_index: ''", 4, "gid_index must be a whole number"),
                arguments("cluster=a", 1, "the file must be a section"),
                arguments("a: " + "[".repeat(100), 1, "nested more than 32 deep"),
                arguments("\ncluster: eu.prod", 2, "cluster must be 1 to 100 letters"),
                arguments("node: gpu[1-4]", 1, "node must be the name of one host"));
    }

    @ParameterizedTest
    @MethodSource("mistakes")
    void aMistakeIsNamedWithItsFileAndLine(String text, int line, String problem) {
        assertThatThrownBy(() -> read(text, Server.class))
                .isInstanceOf(BadInputException.class)
                .hasMessageStartingWith(folder.resolve("g.yaml") + ", line " + line + ": ")
                .hasMessageContaining(problem);
    }

    @ParameterizedTest
    @ValueSource(strings = {"a: hunter2", "\"hunter2", "*hunter2", "!hunter2", "@hunter2", "{hunter2}", "[[hunter2]]"})
    void noErrorQuotesAKafkaValue(String value) {
        assertThatThrownBy(() -> read("kafka:\n  ssl.key.password: " + value + "\n", NodeConfig.class))
                .isInstanceOf(BadInputException.class)
                .hasMessageContaining("line 2")
                .hasMessageNotContaining("hunter2")
                .hasNoCause();
    }

    @Test
    void kafkaTakesNumbersBooleansAndListsAsTheyWereTyped() throws IOException {
        String text = """
                kafka:
                  bootstrap.servers: [a:9092, b:9092]
                  ssl.key.password: 0123.50
                  enable.idempotence: true
                  ssl.endpoint.identification.algorithm: ""
                """;

        assertThat(read(text, NodeConfig.class).kafka)
                .isEqualTo(Map.of(
                        "bootstrap.servers", "a:9092,b:9092",
                        "ssl.key.password", "0123.50",
                        "enable.idempotence", "true",
                        "ssl.endpoint.identification.algorithm", ""));
    }

    @Test
    void aWrittenFileReadsBackTheSame() throws IOException {
        Map<String, String> kafka = Map.of(
                "ssl.truststore.certificates", "-----BEGIN CERTIFICATE-----\nMIIB\n-----END CERTIFICATE-----\n",
                "crlf", "a\r\n b \r\n",
                "sasl.jaas.config", "Plain required username=\"node\" password=\"a: #b\\\";",
                "empty", "",
                "word", "null",
                "number", "010");

        NodeConfig config = read(ConfigFile.write("123", kafka), NodeConfig.class);

        assertThat(config.cluster).isEqualTo("123");
        assertThat(config.kafka).isEqualTo(kafka);
    }

    @Test
    void filesThatAreMissingHugeOrNotUtf8AreRefused() throws IOException {
        Path wide = Files.writeString(folder.resolve("wide.yaml"), FULL, UTF_16);

        assertThatThrownBy(() -> ConfigFile.read(wide, Server.class)).hasMessageContaining("not UTF-8");
        assertThatThrownBy(() -> ConfigFile.read(folder.resolve("none"), Server.class))
                .hasMessageContaining("no such file");
        assertThatThrownBy(() -> read("\n".repeat(ConfigFile.LARGEST + 1), Server.class))
                .hasMessageContaining("at most 1 MiB");
    }
}
