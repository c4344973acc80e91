package io.gidwatch.watcher.node;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import com.google.common.io.MoreFiles;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.UUID;
import java.util.function.Function;

/**
 * Carries {@code gidwatch accept} to a running watcher through its data folder, so that only those who may write there
 * can ask. Whoever deletes a request owns it: the watcher to answer it, or the asker to withdraw it. A request never
 * waits for a later watcher, which would accept a layout that nobody has looked at.
 */
public final class AcceptRequests {
    private static final String VERSION = "1";
    private static final Duration ABANDONED_AFTER = Duration.ofMinutes(1);
    private static final long POLL_MILLIS = 20;

    private final Path folder;

    public AcceptRequests(Path dataFolder) throws IOException {
        this.folder = Files.createDirectories(dataFolder.resolve("accept"));
    }

    /** Where requests appear, for a watcher that would rather be woken than poll. */
    public Path folder() {
        return folder;
    }

    /** Asks, and waits. Empty if no watcher took the request in that time; it is then withdrawn. */
    public Optional<Acceptance> ask(String by, Duration patience) throws IOException, InterruptedException {
        String id = UUID.randomUUID().toString();
        Path request = folder.resolve(id + ".request");
        Path answer = folder.resolve(id + ".answer");
        write(request, Map.of("by", by));
        boolean withdrawn;
        try {
            await(answer, patience);
        } finally {
            withdrawn = Files.deleteIfExists(request);
        }
        if (withdrawn) {
            return Optional.empty();
        }
        await(answer, patience);
        Properties fields = take(answer)
                .orElseThrow(() -> new IOException("the watcher took the request but did not answer: see its log"));
        return Optional.of(
                new Acceptance(Boolean.parseBoolean(fields.getProperty("accepted")), fields.getProperty("text", "")));
    }

    /** Answers every waiting request, usually with {@link NodeWatch#accept} and so on that watch's thread. */
    public void answer(Function<String, Acceptance> accept) throws IOException {
        for (Path file : MoreFiles.listFiles(folder)) {
            if (isAbandoned(file)) {
                Files.deleteIfExists(file);
            } else if (MoreFiles.getFileExtension(file).equals("request")) {
                Optional<Properties> request = take(file);
                if (request.isPresent()) {
                    Acceptance result = VERSION.equals(request.get().getProperty("version"))
                            ? accept.apply(request.get().getProperty("by", "unknown"))
                            : new Acceptance(false, "The running watcher is of another release. Restart it first.");
                    write(
                            folder.resolve(MoreFiles.getNameWithoutExtension(file) + ".answer"),
                            Map.of("accepted", String.valueOf(result.accepted()), "text", result.text()));
                }
            }
        }
    }

    private static boolean isAbandoned(Path file) throws IOException {
        try {
            return Files.getLastModifiedTime(file)
                    .toInstant()
                    .isBefore(Instant.now().minus(ABANDONED_AFTER));
        } catch (NoSuchFileException e) {
            return true;
        }
    }

    private static void await(Path file, Duration patience) throws InterruptedException {
        for (long waited = 0; waited < patience.toMillis() && !Files.exists(file); waited += POLL_MILLIS) {
            Thread.sleep(POLL_MILLIS);
        }
    }

    private static void write(Path file, Map<String, String> values) throws IOException {
        Properties fields = new Properties();
        fields.putAll(values);
        fields.setProperty("version", VERSION);
        Path draft = file.resolveSibling(file.getFileName() + ".new");
        try (OutputStream out = Files.newOutputStream(draft)) {
            fields.store(out, null);
        }
        Files.move(draft, file, ATOMIC_MOVE);
    }

    /** Reads and deletes the file. Empty if another process was first. */
    private static Optional<Properties> take(Path file) throws IOException {
        Properties fields = new Properties();
        try (InputStream in = Files.newInputStream(file)) {
            fields.load(in);
            Files.delete(file);
            return Optional.of(fields);
        } catch (NoSuchFileException e) {
            return Optional.empty();
        }
    }
}
