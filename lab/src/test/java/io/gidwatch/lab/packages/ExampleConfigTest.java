package io.gidwatch.lab.packages;

import static org.assertj.core.api.Assertions.assertThat;

import io.gidwatch.lab.kernel.Guest;
import io.gidwatch.node.ConfigFile;
import io.gidwatch.server.ServerConfig;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ExampleConfigTest {
    /** In an example, prose has one space after its "#", and a setting has none or is indented. */
    @ParameterizedTest
    @ValueSource(strings = {"gidwatch.yaml", "server.yaml"})
    void anExampleIsValidAsItIsAndWithEverySettingSwitchedOn(String name, @TempDir Path folder) throws IOException {
        Path example = Guest.ROOT.resolve("deploy/config").resolve(name);
        Path switchedOn = Files.writeString(
                folder.resolve(name), Files.readString(example).replaceAll("(?m)^#(?=\\w|  )", ""));

        assertThat(ConfigFile.read(example, ServerConfig.class).kafka).isEmpty();
        assertThat(ConfigFile.read(switchedOn, ServerConfig.class).kafka).containsKey("bootstrap.servers");
    }

    @Test
    void theComposeFilesServerUsesItsKafka() {
        assertThat(ConfigFile.read(Guest.ROOT.resolve("deploy/compose/server.yaml"), ServerConfig.class).kafka)
                .containsEntry("bootstrap.servers", "kafka:19092");
    }
}
