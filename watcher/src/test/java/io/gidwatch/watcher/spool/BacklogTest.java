package io.gidwatch.watcher.spool;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import com.google.common.primitives.Longs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class BacklogTest {
    @TempDir
    Path data;

    private Path folder() {
        return data.resolve("spool");
    }

    private Backlog open() throws IOException {
        return new Backlog(folder(), 64 << 20, Thread::new, () -> {});
    }

    private static void add(Backlog backlog, int count) {
        for (int i = 0; i < count; i++) {
            backlog.add(Longs::toByteArray);
        }
    }

    private static List<Long> drain(Backlog backlog) {
        List<Long> sent = new ArrayList<>();
        await().pollInterval(Duration.ofMillis(1)).atMost(Duration.ofMinutes(1)).until(() -> {
            for (Entry entry : backlog.offered()) {
                sent.add(entry.sequence());
                backlog.delivered(entry.sequence());
            }
            return backlog.isEmpty();
        });
        return sent;
    }

    private static List<Long> numbers(long first, long last) {
        return LongStream.rangeClosed(first, last).boxed().toList();
    }

    private void breakTheDisk() throws IOException {
        MoreFiles.deleteRecursively(folder(), RecursiveDeleteOption.ALLOW_INSECURE);
        Files.createFile(folder());
    }

    @Test
    void anEventIsOnDiskByTheTimeItIsOffered() throws IOException {
        try (Backlog backlog = open()) {
            add(backlog, 1);
            await().until(() -> !backlog.offered().isEmpty());

            assertThat(new Spool(folder(), 1 << 20).oldest())
                    .extracting(entry -> Longs.fromByteArray(entry.value()))
                    .containsExactly(1L);
        }
    }

    @Test
    void aFloodIsNumberedFromOneWithoutGapsAcrossRestarts() throws IOException {
        try (Backlog backlog = open()) {
            add(backlog, 30_000);
        }
        try (Backlog backlog = open()) {
            add(backlog, 30_000);
            assertThat(drain(backlog)).isEqualTo(numbers(1, 60_000));
        }
        try (Backlog backlog = open()) {
            assertThat(backlog.isEmpty()).isTrue();
            add(backlog, 1);
            assertThat(drain(backlog)).containsExactly(60_001L);
        }
    }

    @Test
    void whileTheDiskTakesNothingEventsAreOfferedFromMemory() throws IOException {
        try (Backlog backlog = open()) {
            breakTheDisk();
            add(backlog, 250);
            assertThat(drain(backlog)).isEqualTo(numbers(1, 250));

            Files.delete(folder());
            add(backlog, 3);
        }
        try (Backlog backlog = open()) {
            assertThat(drain(backlog)).containsExactly(251L, 252L, 253L);
        }
    }

    @Test
    void aCursorThatCannotBeWrittenKeepsNoEventOffTheDisk() throws IOException {
        Path cursor = folder().resolve("delivered.v1");
        try (Backlog backlog = open()) {
            Files.createDirectory(cursor);
            add(backlog, 1);
            await().until(() -> !backlog.offered().isEmpty());
            // With its lock held, the backlog's thread learns of both at once.
            synchronized (backlog) {
                backlog.delivered(1);
                add(backlog, 1);
            }
            await().until(() -> !backlog.offered().isEmpty());

            assertThat(Frames.decode(Files.readAllBytes(folder().resolve("000000000000000001.v1"))))
                    .extracting(Entry::sequence)
                    .containsExactly(1L, 2L);
        }
    }

    @Test
    void withNeitherDiskNorKafkaMemoryIsBoundedAndTheLossIsCounted() throws IOException {
        try (Backlog backlog = open()) {
            breakTheDisk();
            for (int i = 0; i < 100; i++) {
                backlog.add(sequence -> new byte[1 << 20]);
            }

            List<Long> sent = drain(backlog);

            assertThat(sent).hasSizeLessThanOrEqualTo(6).endsWith(98L, 99L, 100L);
            assertThat(backlog.dropped()).isEqualTo(100 - sent.size());
        }
    }
}
