package io.gidwatch.node.explain;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.PrintWriter;
import java.io.StringWriter;
import org.junit.jupiter.api.Test;

class ProgressTest {
    private final StringWriter terminal = new StringWriter();
    private long now;

    private Progress of(long total) {
        return new Progress(new PrintWriter(terminal), total, () -> now);
    }

    @Test
    void aQuickRunShowsNothing() {
        try (Progress progress = of(100)) {
            now = 249_999_999;
            progress.advance(100);
        }

        assertThat(terminal.toString()).isEmpty();
    }

    @Test
    void aLongRunShowsItsShareAndThenWipesIt() {
        try (Progress progress = of(80_000_000)) {
            now = 250_000_000;
            progress.advance(20_000_000);
        }

        assertThat(terminal.toString()).isEqualTo("\rRead 20 of 80 MB (25%)\r" + " ".repeat(22) + "\r");
    }

    @Test
    void aPipeHasNoShareToShow() {
        Progress progress = of(0);
        now = 250_000_000;
        progress.advance(0);

        assertThat(terminal.toString()).isEqualTo("\rRead 0 MB");
    }
}
