package io.gidwatch.roce;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Splitter;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A table is drawn slot by slot: L is link-local, A the job's address and B another, then the version; - is empty. */
class HoleTest {
    private static final Map<Character, String> ADDRESSES = Map.of('L', "fe80::1", 'A', "10.0.0.1", 'B', "10.9.0.1");

    @ParameterizedTest
    @CsvSource({
        "L1 L2 A1 - A2, 3",
        "L1 L2 A1 - - A2, 3",
        "L1 L2 A1 - B1 B2 A2, 3",
        "L1 L2 B1 B2 A1 - A2, 5",
        "L2 - A2, 1",
        "L2 L2 - A2, 2"
    })
    void aPinnedSlotLeavesItsShape(String drawing, int hole) {
        assertThat(hole(drawing, true)).hasValue(hole);
    }

    @ParameterizedTest
    @CsvSource({
        "L1 L2 A1 A2",
        "L1 L2 A1 A2 - - B1 B2",
        "L1 L2 - - A1 A2",
        "L1 L2 B1 - A1 A2",
        "L2 A2",
        "L2 B2 - A2",
        "L2 - - A2",
        "- A2"
    })
    void aGapThatAnotherAddressCouldHaveLeftIsNoHole(String drawing) {
        assertThat(hole(drawing, true)).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"L2 - A2, false", "L1 L2 A1 - A2, true"})
    void onAVlanOnlyAPartedPairIsAHole(String drawing, boolean isHole) {
        assertThat(hole(drawing, false).isPresent()).isEqualTo(isHole);
    }

    private static OptionalInt hole(String drawing, boolean ownInterface) {
        List<String> slots = Splitter.on(' ').splitToList(drawing);
        List<GidEntry> entries = new ArrayList<>();
        for (int index = 0; index < slots.size(); index++) {
            String slot = slots.get(index);
            if (!slot.equals("-")) {
                entries.add(
                        new GidEntry(index, Gid.parse(ADDRESSES.get(slot.charAt(0))), slot.charAt(1) - '0', "e", 2));
            }
        }
        GidTable table = new GidTable(entries);
        return Hole.leftBy(table.at(slots.indexOf("A2")).orElseThrow(), table, ownInterface);
    }
}
