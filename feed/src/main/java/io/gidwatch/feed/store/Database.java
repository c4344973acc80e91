package io.gidwatch.feed.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.io.Resources;
import io.gidwatch.schemas.kafka.Topic;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.sql.SQLException;
import java.time.Instant;
import java.util.Objects;
import java.util.Queue;
import java.util.UUID;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.avro.SchemaNormalization;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.sqlite.SQLiteConfig;

/** The feed's SQLite file. One thread writes, and any number read without waiting for it. */
public final class Database implements Closeable {
    private static final Logger LOG = LoggerFactory.getLogger(Database.class);

    public static final String FILE = "audit.db";

    /** Kept as SQLite's user_version. The script version-N.sql takes a file from N - 1 to N. */
    private static final int VERSION = 1;

    private final Path file;
    private final Queue<Sql> idleReaders = new ConcurrentLinkedQueue<>();
    private @Nullable Sql writer;

    private Database(Path file) {
        this.file = file;
    }

    /** Opens the file to write, after making or upgrading it. */
    public static Database open(Path file, String cluster, Instant now) throws IOException {
        if (Files.notExists(file)) {
            Files.createFile(file, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-r-----")));
        }
        Database database = new Database(file);
        return database.checked(() -> {
            database.read(Database::version); // A file that is not ours to write is left exactly as it is.
            database.close();
            SQLiteConfig config = new SQLiteConfig();
            config.setJournalMode(SQLiteConfig.JournalMode.WAL);
            // An entry's id is public once the stream has sent it, so not even a power cut may take it back.
            config.setSynchronous(SQLiteConfig.SynchronousMode.FULL);
            config.setJournalSizeLimit(64 << 20);
            config.setCacheSize(-16 << 10);
            database.writer = database.connect(config);
            database.write(sql -> prepare(sql, cluster, now));
        });
    }

    /** Opens the file to read, whether or not a feed is writing it. */
    public static Database openToRead(Path file) throws IOException {
        Database database = new Database(file);
        return database.checked(() -> {
            if (database.read(Database::version) < VERSION) {
                throw new IllegalStateException("it is not an audit trail of this version. Start the feed on it once");
            }
        });
    }

    private Database checked(Runnable opening) throws IOException {
        try {
            opening.run();
            return this;
        } catch (StoreException | IllegalStateException e) {
            close();
            throw new IOException("Cannot use " + file + ": " + e.getMessage() + ".", e);
        }
    }

    private static long version(Sql sql) {
        long version = sql.number("PRAGMA user_version");
        if (version > VERSION) {
            throw new IllegalStateException("it is of version " + version + ", from a later gidwatch. Run that one");
        }
        return version;
    }

    private static void prepare(Sql sql, String cluster, Instant now) {
        for (long next = version(sql) + 1; next <= VERSION; next++) {
            sql.script(script(next) + "PRAGMA user_version = " + next);
        }
        String id = UUID.randomUUID().toString().substring(0, 8);
        sql.update("INSERT INTO trail SELECT ?, ?, ? WHERE NOT EXISTS (SELECT 1 FROM trail)", id, cluster, now);
        String owner =
                sql.first("SELECT cluster FROM trail", row -> row.getString(1)).orElseThrow();
        if (!owner.equals(cluster)) {
            throw new IllegalStateException(
                    "it is the audit trail of the cluster '%s', not of '%s'. Give another --data"
                            .formatted(owner, cluster));
        }
        for (Topic<?> topic : Topic.ALL) {
            sql.update(
                    "INSERT OR IGNORE INTO schemas VALUES (?, ?)",
                    SchemaNormalization.parsingFingerprint64(topic.schema()),
                    topic.schema().toString());
        }
    }

    private static String script(long version) {
        try {
            return Resources.toString(Resources.getResource(Database.class, "version-" + version + ".sql"), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Tells this file from one that was rebuilt, or is another feed's, in which entries have other ids. */
    public String trailId() {
        return read(sql -> sql.first("SELECT id FROM trail", row -> row.getString(1)))
                .orElseThrow();
    }

    public Instant createdAt() {
        return Instant.ofEpochMilli(read(sql -> sql.number("SELECT created_at FROM trail")));
    }

    public long bytes() {
        return read(sql -> sql.number("PRAGMA page_count") * sql.number("PRAGMA page_size"));
    }

    /** One transaction. */
    public void write(Consumer<Sql> work) {
        Objects.requireNonNull(writer).atomically(sql -> {
            work.accept(sql);
            return true;
        });
    }

    public <T> T read(Function<Sql, T> work) {
        Sql reader = idleReaders.poll();
        if (reader == null) {
            SQLiteConfig config = new SQLiteConfig();
            config.setReadOnly(true);
            reader = connect(config);
        }
        try {
            return reader.atomically(work);
        } finally {
            idleReaders.add(reader);
        }
    }

    private Sql connect(SQLiteConfig config) {
        config.setBusyTimeout(10_000);
        config.setGetGeneratedKeys(false);
        config.setTempStore(SQLiteConfig.TempStore.MEMORY);
        try {
            return new Sql(config.createConnection("jdbc:sqlite:" + file.toUri()));
        } catch (SQLException e) {
            throw new StoreException(e);
        }
    }

    @Override
    public void close() {
        idleReaders.forEach(Sql::close);
        idleReaders.clear();
        if (writer != null) {
            try {
                // At rest it is one file, which can be read without the right to write beside it.
                writer.script("PRAGMA busy_timeout = 0; PRAGMA journal_mode = DELETE");
            } catch (StoreException e) {
                LOG.debug("Somebody is reading it, so it stays in WAL mode", e);
            }
            writer.close();
        }
    }
}
