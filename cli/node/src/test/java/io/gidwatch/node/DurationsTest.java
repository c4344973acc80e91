package io.gidwatch.node;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class DurationsTest {
    @ParameterizedTest
    @CsvSource({"500ms,PT0.5S,500ms", "90m,PT90M,1h30m", "1H 30 m,PT90M,1h30m", "7d,P7D,7d", "0s,PT0S,0s"})
    void aDurationIsReadAndPrintedBack(String typed, Duration meant, String printed) {
        assertThat(Durations.parse(typed)).isEqualTo(meant);
        assertThat(Durations.print(meant)).isEqualTo(printed);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "30", "1h30", "-5s", "1.5h", "2min", "1mo", "3651d", "9999999999d", "s"})
    void anythingElseIsRefusedWithTheUnits(String typed) {
        assertThatThrownBy(() -> Durations.parse(typed)).hasMessageContaining("ms, s, m, h or d");
    }
}
