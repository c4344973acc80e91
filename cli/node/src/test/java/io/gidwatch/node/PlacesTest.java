package io.gidwatch.node;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import org.junit.jupiter.api.Test;

class PlacesTest {
    @Test
    void rootKeepsItsStateWithTheSystemAndOthersInTheirStateFolder() {
        Map<String, String> xdg = Map.of("XDG_STATE_HOME", "/state");

        assertThat(Places.defaultData("root", "/root", xdg)).hasToString("/var/lib/gidwatch");
        assertThat(Places.defaultData("ann", "/home/ann", xdg)).hasToString("/state/gidwatch");
        assertThat(Places.defaultData("ann", "/home/ann", Map.of("XDG_STATE_HOME", "relative")))
                .hasToString("/home/ann/.local/state/gidwatch");
    }
}
