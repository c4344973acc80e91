package io.gidwatch.watcher.spool;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import com.google.common.collect.Iterables;
import com.google.common.io.ByteSource;
import com.google.common.io.MoreFiles;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The events that Kafka does not have yet, in a folder of segments, each named for its first event. A segment that a
 * crash or a failed write may have torn is never written to again. Whatever loses events (the limit, damage, a deleted
 * file) shows as a gap in the numbers, and is counted there. docs/spool.md describes the files. For one thread.
 */
final class Spool {
    private static final String VERSION = "1";
    private static final Pattern FILE = Pattern.compile("(?:(\\d{18})|delivered)\\.v(\\d+)");
    private static final int LARGEST_SEGMENT = 256 << 10;
    private static final int BLOCK = 4096;
    private static final int LARGEST_FILE = 8 << 20;

    private final Path folder;
    private final long limit;
    private final NavigableMap<Long, Long> sizes = new TreeMap<>();
    private boolean appendable;
    private long written;
    private long marker;
    private long delivered;
    private long dropped;

    /** Opens the folder, which is kept to {@code limit} bytes. */
    Spool(Path folder, long limit) throws IOException {
        this.folder = Files.createDirectories(folder);
        this.limit = limit;
        try (DirectoryStream<Path> files = Files.newDirectoryStream(folder)) {
            for (Path file : files) {
                Matcher name = FILE.matcher(file.getFileName().toString());
                if (name.matches() && !name.group(2).equals(VERSION)) {
                    throw new IOException(("%s is in spool format %s, and this gidwatch knows only %s. Run the release"
                                    + " that wrote it, or move %s away and lose its events.")
                            .formatted(file, name.group(2), VERSION, folder));
                } else if (name.matches() && name.group(1) != null) {
                    sizes.put(Long.parseLong(name.group(1)), Files.size(file));
                }
            }
        }
        long first = sizes.isEmpty() || sizes.firstEntry().getValue() == 0 ? 1 : sizes.firstKey();
        delivered = lastSequence(read(cursor()), first - 1);
        if (!sizes.isEmpty()) {
            List<Entry> newest = read(segment(sizes.lastKey()));
            Entry last = Iterables.getLast(newest, null);
            boolean torn = last == null ? sizes.lastEntry().getValue() > 0 : !endsWith(segment(sizes.lastKey()), last);
            // A torn record keeps its number, so that its loss shows.
            written = lastSequence(newest, sizes.lastKey() - 1) + (torn ? 1 : 0);
        }
    }

    /** The highest number that is on disk, or was delivered. */
    long latest() {
        return Math.max(written, delivered);
    }

    /** How many events have been lost since the spool was opened. */
    long dropped() {
        return dropped;
    }

    /** Puts the entries after {@link #latest} on disk, with one fsync for each segment. After a failure, some may be. */
    void append(List<Entry> entries) throws IOException {
        try {
            store(entries);
        } catch (IOException e) {
            try {
                mark(lastSequence(entries, latest()) + 1);
            } catch (IOException noRoomForANameEither) {
                e.addSuppressed(noRoomForANameEither);
            }
            throw e;
        }
        if (written >= marker - 1) {
            mark(0);
        }
    }

    /**
     * An empty segment takes no room on a full disk, and tells the next watcher where the numbers had got to. So the
     * events that this one holds only in memory show as a gap if it dies. 0 removes the marker.
     */
    private void mark(long next) throws IOException {
        if (next > 0) {
            FileChannel.open(segment(next), CREATE, WRITE).close();
        }
        if (marker > 0 && marker != next && !sizes.containsKey(marker)) {
            Files.deleteIfExists(segment(marker));
        }
        marker = next;
    }

    private static boolean endsWith(Path file, Entry entry) throws IOException {
        byte[] frame = Frames.encode(entry);
        return MoreFiles.asByteSource(file)
                .slice(Files.size(file) - frame.length, frame.length)
                .contentEquals(ByteSource.wrap(frame));
    }

    private void store(List<Entry> entries) throws IOException {
        long segmentSize = Math.min(limit / 16, LARGEST_SEGMENT);
        List<Entry> run = new ArrayList<>();
        long size = 0;
        for (Entry entry : Iterables.filter(entries, entry -> entry.sequence() > latest())) {
            if (run.isEmpty()) {
                appendable = appendable && sizes.lastEntry().getValue() < segmentSize;
                size = appendable ? sizes.lastEntry().getValue() : 0;
            }
            run.add(entry);
            size += Frames.size(entry);
            if (size >= segmentSize) {
                write(run);
                run.clear();
            }
        }
        if (!run.isEmpty()) {
            write(run);
        }
    }

    private void write(List<Entry> run) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        run.forEach(entry -> bytes.writeBytes(Frames.encode(entry)));
        long first = appendable ? sizes.lastKey() : run.get(0).sequence();
        // The file is gone if somebody has emptied the folder.
        long offset = appendable && Files.exists(segment(first)) ? sizes.getOrDefault(first, 0L) : 0;
        appendable = false;
        try {
            write(segment(first), offset, bytes.toByteArray());
        } catch (IOException e) {
            if (offset == 0) {
                Files.deleteIfExists(segment(first));
            }
            throw e;
        }
        appendable = true;
        sizes.put(first, offset + bytes.size());
        written = lastSequence(run, written);
        if (offset == 0) {
            try (FileChannel names = FileChannel.open(folder)) {
                names.force(true);
            }
        }
        while (sizes.size() > 1 && used() > limit) {
            skipTo(secondSegment());
            save();
        }
    }

    private void write(Path file, long offset, byte[] bytes) throws IOException {
        Files.createDirectories(folder);
        try (FileChannel channel = FileChannel.open(file, CREATE, WRITE)) {
            ByteBuffer rest = ByteBuffer.wrap(bytes);
            while (rest.hasRemaining()) {
                channel.write(rest, offset + rest.position());
            }
            channel.truncate(offset + bytes.length).force(false);
        }
    }

    /** The oldest entries that were not delivered: at most one segment, with no gap in it. */
    List<Entry> oldest() throws IOException {
        if (delivered < written) {
            Long from = sizes.floorKey(delivered + 1);
            for (long first : sizes.tailMap(from == null ? 0 : from, true).keySet()) {
                List<Entry> run = nextRun(read(segment(first)));
                if (!run.isEmpty()) {
                    return run;
                }
            }
            skipTo(written + 1);
        }
        return List.of();
    }

    /** The first entries that were not delivered, up to a gap. Any events missing before them count as dropped. */
    List<Entry> nextRun(List<Entry> entries) {
        List<Entry> run = new ArrayList<>();
        for (Entry entry : entries) {
            if (run.isEmpty()) {
                skipTo(entry.sequence());
            }
            if (entry.sequence() == delivered + 1 + run.size()) {
                run.add(entry);
            }
        }
        return run;
    }

    /** The number up to which events are delivered or lost. */
    long delivered() {
        return delivered;
    }

    /** Lets go of every event up to this one. */
    void delivered(long sequence) throws IOException {
        if (sequence > delivered) {
            delivered = sequence;
            save();
        }
    }

    private void skipTo(long sequence) {
        if (sequence - 1 > delivered) {
            dropped += sequence - 1 - delivered;
            delivered = sequence - 1;
        }
    }

    /** The newest segment stays, so that the numbering survives the loss of the cursor. */
    private void save() throws IOException {
        try {
            write(cursor(), 0, Frames.encode(new Entry(delivered, new byte[0])));
        } finally {
            // Also on a full disk, where this is what makes room.
            while (sizes.size() > 1 && secondSegment() <= delivered + 1) {
                Files.deleteIfExists(segment(sizes.pollFirstEntry().getKey()));
            }
        }
    }

    private long secondSegment() {
        return sizes.tailMap(sizes.firstKey(), false).firstKey();
    }

    private long used() {
        return sizes.values().stream().mapToLong(size -> Math.max(size, BLOCK)).sum();
    }

    /** A file that is gone is empty. One that cannot be read just now is not given up. */
    private static List<Entry> read(Path file) throws IOException {
        try (InputStream in = Files.newInputStream(file)) {
            return Frames.decode(in.readNBytes(LARGEST_FILE));
        } catch (NoSuchFileException e) {
            return List.of();
        }
    }

    private static long lastSequence(List<Entry> entries, long otherwise) {
        return entries.isEmpty() ? otherwise : entries.get(entries.size() - 1).sequence();
    }

    private Path segment(long first) {
        return folder.resolve(String.format(Locale.ROOT, "%018d.v%s", first, VERSION));
    }

    private Path cursor() {
        return folder.resolve("delivered.v" + VERSION);
    }
}
