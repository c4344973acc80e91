package io.gidwatch.watcher.node;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.TRUNCATE_EXISTING;
import static java.nio.file.StandardOpenOption.WRITE;

import io.gidwatch.schemas.watcher.WatcherState;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.NoSuchElementException;
import java.util.Optional;
import org.apache.avro.AvroRuntimeException;
import org.apache.avro.file.DataFileStream;
import org.apache.avro.file.DataFileWriter;
import org.apache.avro.specific.SpecificDatumReader;
import org.apache.avro.specific.SpecificDatumWriter;

/**
 * A watcher's memory as one Avro container file in its data folder. The file holds its own schema, so fields can be
 * added freely; the version changes only when a field's meaning does. One process at a time may use a folder.
 */
public final class FileStore implements Store {
    static final String VERSION_KEY = "gidwatch.version";
    private static final String VERSION = "1";

    private final Path folder;
    private final Path file;

    public FileStore(Path dataFolder) {
        this.folder = dataFolder;
        this.file = dataFolder.resolve("watcher-state.avro");
    }

    @Override
    public Optional<WatcherState> load() {
        try (InputStream bytes = Files.newInputStream(file);
                var records = new DataFileStream<>(bytes, new SpecificDatumReader<>(WatcherState.class))) {
            String version = records.getMetaString(VERSION_KEY);
            if (!VERSION.equals(version)) {
                throw new IOException("it has version %s, and this gidwatch reads only version %s, so upgrade gidwatch"
                        .formatted(version, VERSION));
            }
            return Optional.of(records.next());
        } catch (NoSuchFileException e) {
            return Optional.empty();
        } catch (IOException | AvroRuntimeException | NoSuchElementException e) {
            throw new UncheckedIOException(
                    "cannot read %s (%s). To learn this node's baselines afresh, move the file away".formatted(file, e),
                    new IOException(e));
        }
    }

    @Override
    public void save(WatcherState state) {
        Path draft = folder.resolve(file.getFileName() + ".new");
        try {
            Files.createDirectories(folder);
            try (FileChannel channel = FileChannel.open(draft, CREATE, WRITE, TRUNCATE_EXISTING);
                    var records = new DataFileWriter<>(new SpecificDatumWriter<>(WatcherState.class))) {
                records.setMeta(VERSION_KEY, VERSION).create(state.getSchema(), Channels.newOutputStream(channel));
                records.append(state);
                records.flush();
                channel.force(true);
            }
            Files.move(draft, file, ATOMIC_MOVE);
            try (FileChannel entries = FileChannel.open(folder)) {
                entries.force(true);
            }
        } catch (IOException e) {
            throw new UncheckedIOException("cannot write %s (%s)".formatted(file, e), e);
        }
    }
}
