package io.gidwatch.feed.audit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TimesTest {
    @ParameterizedTest
    @ValueSource(
            strings = {
                "2026-12-24",
                " 2026-12-24 00:00 ",
                "2026-12-24t00:00:00.000z",
                "2026-12-24T01:00+01:00",
                "2026-12-24T01:00 01:00",
                "2026-12-23 19:00:00-05:00"
            })
    void aTimeIsReadAsPeopleTypeIt(String text) {
        assertThat(Times.parse(text)).isEqualTo("2026-12-24T00:00:00Z");
    }

    @ParameterizedTest
    @ValueSource(strings = {"24.12.2026", "12/24/26", "2026-02-30", "1798000000", "+999999999-01-01T00:00Z"})
    void anythingElseIsRefusedWithAnExample(String text) {
        assertThatThrownBy(() -> Times.parse(text)).hasMessageContaining("such as 2026-12-24");
    }
}
