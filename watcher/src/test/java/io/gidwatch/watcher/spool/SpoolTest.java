package io.gidwatch.watcher.spool;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.Iterables;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SpoolTest {
    private static final long LIMIT = 64 << 10;
    private static final int FRAME = 120;
    private static final String FIRST = "000000000000000001.v1";

    @TempDir
    Path folder;

    private Spool open() throws IOException {
        return new Spool(folder, LIMIT);
    }

    private static byte[] value(long sequence) {
        return "%100d".formatted(sequence).getBytes(UTF_8);
    }

    private static List<Entry> entries(long first, long last) {
        return numbers(first, last).stream().map(n -> new Entry(n, value(n))).toList();
    }

    private static List<Long> numbers(long first, long last) {
        return LongStream.rangeClosed(first, last).boxed().toList();
    }

    private static List<Long> drain(Spool spool) throws IOException {
        List<Long> sent = new ArrayList<>();
        for (List<Entry> run = spool.oldest(); !run.isEmpty(); run = spool.oldest()) {
            for (Entry entry : run) {
                assertThat(entry.value()).isEqualTo(value(entry.sequence()));
                sent.add(entry.sequence());
            }
            spool.delivered(sent.get(sent.size() - 1));
        }
        return sent;
    }

    private List<Path> files() throws IOException {
        try (Stream<Path> files = Files.list(folder)) {
            return files.sorted().toList();
        }
    }

    @Test
    void anEventStaysUntilItIsDeliveredAlsoAcrossARestart() throws IOException {
        Spool spool = open();
        spool.append(entries(1, 200));
        assertThat(spool.oldest().get(0).sequence()).isEqualTo(1);
        assertThat(spool.oldest().get(0).sequence()).isEqualTo(1);
        spool.delivered(50);

        assertThat(drain(open())).isEqualTo(numbers(51, 200));
        assertThat(drain(open())).isEmpty();
        assertThat(files()).hasSize(2);
    }

    @Test
    void theNumberingSurvivesTheLossOfEitherTheCursorOrTheSegments() throws IOException {
        Spool spool = open();
        spool.append(entries(1, 200));
        drain(spool);
        Path cursor = folder.resolve("delivered.v1");
        byte[] sound = Files.readAllBytes(cursor);

        Files.writeString(cursor, "garbage of more than twenty bytes");
        assertThat(open().latest()).isEqualTo(200);

        Files.write(cursor, sound);
        Files.delete(files().get(0));
        assertThat(open().latest()).isEqualTo(200);
    }

    @Test
    void aWriteTornAtAnyByteKeepsTheWholeEventsAndCountsTheTornOne() throws IOException {
        open().append(entries(1, 2));
        byte[] whole = Files.readAllBytes(folder.resolve(FIRST));
        for (int length = 0; length < whole.length; length++) {
            Path torn = Files.createDirectory(folder.resolve("torn" + length));
            Files.write(torn.resolve(FIRST), Arrays.copyOf(whole, length));

            Spool spool = new Spool(torn, LIMIT);
            int sound = length / FRAME;
            int lost = length % FRAME == 0 ? 0 : 1;
            assertThat(spool.latest()).isEqualTo(sound + lost);
            spool.append(entries(spool.latest() + 1, 4));

            assertThat(drain(spool))
                    .isEqualTo(ImmutableList.copyOf(Iterables.concat(numbers(1, sound), numbers(sound + lost + 1, 4))));
            assertThat(spool.dropped()).isEqualTo(lost);
        }
    }

    @Test
    void damageToAnyByteCostsOnlyItsEventAndIsCounted() throws IOException {
        open().append(entries(1, 3));
        byte[] whole = Files.readAllBytes(folder.resolve(FIRST));
        for (int at = FRAME; at < 2 * FRAME; at++) {
            byte[] damaged = whole.clone();
            damaged[at] ^= (byte) 0x81;
            Path copy = Files.createDirectory(folder.resolve("damaged" + at));
            Files.write(copy.resolve(FIRST), damaged);

            Spool spool = new Spool(copy, LIMIT);

            assertThat(drain(spool)).containsExactly(1L, 3L);
            assertThat(spool.dropped()).isEqualTo(1);
        }
    }

    @Test
    void aSegmentOfGarbageIsSkippedAndOtherFilesAreLeftAlone() throws IOException {
        open().append(entries(1, 5));
        open().append(entries(6, 8));
        byte[] noise = new byte[10_000];
        new Random(1).nextBytes(noise);
        Files.write(folder.resolve(FIRST), noise);
        Path notes = Files.writeString(folder.resolve("notes.txt"), "mine");

        Spool spool = open();

        assertThat(drain(spool)).isEqualTo(numbers(6, 8));
        assertThat(spool.dropped()).isEqualTo(5);
        assertThat(notes).hasContent("mine");
    }

    @Test
    void overItsLimitItDropsTheOldestAndCountsThem() throws IOException {
        Spool spool = open();
        for (long first = 1; first < 2000; first += 10) {
            spool.append(entries(first, first + 9));
        }

        assertThat(files().stream().mapToLong(file -> file.toFile().length()).sum())
                .isBetween(LIMIT * 3 / 4, LIMIT);
        assertThat(drain(spool)).isEqualTo(numbers(spool.dropped() + 1, 2000));
    }

    @Test
    void aFullDiskFailsTheWriteWhichCanBeRepeated() throws IOException {
        Spool spool = open();
        Files.createSymbolicLink(folder.resolve(FIRST), Path.of("/dev/full"));

        assertThatThrownBy(() -> spool.append(entries(1, 3))).isInstanceOf(IOException.class);
        assertThat(spool.latest()).isZero();

        spool.append(entries(1, 4));
        assertThat(files()).containsExactly(folder.resolve(FIRST));
        assertThat(drain(spool)).isEqualTo(numbers(1, 4));
    }

    @Test
    void whatAFullDiskKeptOutIsAGapAfterARestart() throws IOException {
        Spool spool = open();
        for (int last = 3; last <= 5; last += 2) {
            List<Entry> waiting = entries(1, last);
            Files.createSymbolicLink(folder.resolve(FIRST), Path.of("/dev/full"));
            assertThatThrownBy(() -> spool.append(waiting)).isInstanceOf(IOException.class);
        }
        assertThat(files()).hasSize(1);

        Spool next = open();
        next.append(entries(next.latest() + 1, 7));
        assertThat(drain(next)).containsExactly(6L, 7L);
        assertThat(next.dropped()).isEqualTo(5);
    }

    @Test
    void aLaterFormatIsRefusedAndLeftAsItIs() throws IOException {
        Path later = Files.writeString(folder.resolve("000000000000000001.v2"), "later");

        assertThatThrownBy(this::open).hasMessageContaining("is in spool format 2, and this gidwatch knows only 1");
        assertThat(files()).containsExactly(later);
        assertThat(later).hasContent("later");
    }

    @Test
    void versionOneStaysReadable() throws IOException {
        Files.write(
                folder.resolve("000000000000000007.v1"),
                HexFormat.of().parseHex("474944572d6864fb0000000200000000000000076869"));

        assertThat(open().oldest()).singleElement().satisfies(entry -> {
            assertThat(entry.sequence()).isEqualTo(7);
            assertThat(entry.value()).asString(UTF_8).isEqualTo("hi");
        });
    }
}
