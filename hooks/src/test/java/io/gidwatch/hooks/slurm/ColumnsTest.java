package io.gidwatch.hooks.slurm;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import com.google.common.base.Splitter;
import io.gidwatch.hooks.scheduler.SchedulerException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ColumnsTest {
    private static final List<String> NAMES = List.of("Id", "Name");

    private final Columns columns = new Columns(NAMES);

    @Test
    void aNameThatHoldsAnEarlierQuerysMarkStaysOneField() throws SchedulerException {
        String name = printed(new Columns(NAMES), "a#\n2|b");

        assertThat(columns.parse(printed(columns, "1|" + name + "#\n3|#\n")))
                .extracting(row -> row.get("Id"), row -> row.get("Name"))
                .containsExactly(tuple("1", name), tuple("3", ""));
    }

    @Test
    void noOutputIsNoRows() throws SchedulerException {
        assertThat(columns.parse("")).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"1|a#\n2|", "1|a#", "1#\n2#\n", "Welcome\n1|a#\n", "1|a#\nBye\n", "1 a\n"})
    void outputThatIsCutShortOrAddedToIsRefused(String output) {
        assertThatThrownBy(() -> columns.parse(printed(columns, output)))
                .hasMessageContaining("did not print the columns Id, Name");
    }

    /** The text with the query's own marks in place of | and #. */
    private static String printed(Columns columns, String text) {
        List<String> parts = Splitter.onPattern("[:,]").splitToList(columns.option());
        return text.replace("|", parts.get(1)).replace("#", parts.get(3));
    }
}
