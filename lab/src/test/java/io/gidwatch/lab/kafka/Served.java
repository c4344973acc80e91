package io.gidwatch.lab.kafka;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.gidwatch.server.ServerMain;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;

/** {@code gidwatch serve} in a process of its own, with Kafka's clients logging the settings that they are given. */
final class Served implements AutoCloseable {
    private static final Duration PATIENCE = Duration.ofMinutes(2);

    private final Process process;
    private final Path log;

    Served(Path config, String roles, Map<String, String> environment) throws IOException {
        Path data = Files.createTempDirectory(config.getParent(), "data");
        log = data.resolve("log");
        ProcessBuilder builder = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-XX:TieredStopAtLevel=1",
                        "-XX:+UseSerialGC",
                        "-Dorg.slf4j.simpleLogger.log.org.apache.kafka=info",
                        "-Dorg.slf4j.simpleLogger.log.org.apache.kafka.clients=info",
                        "-cp",
                        System.getProperty("java.class.path"),
                        ServerMain.class.getName(),
                        "serve",
                        "--roles=" + roles,
                        "--config=" + config,
                        "--data=" + data,
                        "--port=0")
                .redirectErrorStream(true)
                .redirectOutput(log.toFile());
        builder.environment().putAll(environment);
        process = builder.start();
    }

    String output() throws IOException {
        return Files.readString(log);
    }

    void awaitOutput(String text) throws IOException {
        await().atMost(PATIENCE).until(() -> output().contains(text) || !process.isAlive());
        assertThat(output()).contains(text);
    }

    /** Waits for it to end with status 1, and returns the line that says why. */
    String refusal() throws IOException {
        await().atMost(PATIENCE).until(() -> !process.isAlive());
        assertThat(process.exitValue()).as(output()).isEqualTo(1);
        return output().lines()
                .filter(line -> line.startsWith("gidwatch: "))
                .findFirst()
                .orElseThrow();
    }

    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
    }
}
