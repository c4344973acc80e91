package io.gidwatch.node;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PlacesTest {
    @Test
    void rootKeepsItsStateWithTheSystemAndOthersInTheirStateFolder() {
        Map<String, String> xdg = Map.of("XDG_STATE_HOME", "/state");

        assertThat(Places.defaultData("root", "/root", xdg)).hasToString("/var/lib/gidwatch");
        assertThat(Places.defaultData("ann", "/home/ann", xdg)).hasToString("/state/gidwatch");
        assertThat(Places.defaultData("ann", "/home/ann", Map.of("XDG_STATE_HOME", "relative")))
                .hasToString("/home/ann/.local/state/gidwatch");
    }

    @Test
    void onlyTheServersCommandsPreferTheServersOwnFile(@TempDir Path folder) throws IOException {
        assertThat(Places.defaultConfig("status", folder)).isNull();
        Path shared = Files.createFile(folder.resolve("gidwatch.yaml"));
        assertThat(Places.defaultConfig("status", folder)).isEqualTo(shared);

        Path server = Files.createFile(folder.resolve("server.yaml"));

        assertThat(Places.defaultConfig("status", folder)).isEqualTo(server);
        assertThat(Places.defaultConfig("watch", folder)).isEqualTo(shared);
    }

    @Test
    void onlyCommandsThatAskAServerUseTheFolderOfTheService(@TempDir Path folder) {
        assertThat(Stream.of("status", "audit", "up", "serve", "watch", "accept", "repair", "check")
                        .filter(command -> Places.asksService(command, folder)))
                .containsExactly("status", "audit");
        assertThat(Places.asksService("status", folder.resolve("absent"))).isFalse();
    }
}
