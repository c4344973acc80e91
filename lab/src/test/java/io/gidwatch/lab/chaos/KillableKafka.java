package io.gidwatch.lab.chaos;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.gidwatch.lab.bench.Launched;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.io.StringReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Properties;
import kafka.server.KafkaConfig;
import kafka.server.KafkaRaftServer;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.utils.Time;
import org.apache.kafka.metadata.storage.Formatter;

/** A real Kafka on loopback: a broker in a process of its own, and its controller in this one. */
final class KillableKafka implements AutoCloseable {
    private static final String COMMON = """
            controller.listener.names=CONTROLLER
            controller.quorum.voters=1@127.0.0.1:%d
            listener.security.protocol.map=CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT
            broker.session.timeout.ms=4000
            broker.heartbeat.interval.ms=500
            offsets.topic.replication.factor=1
            offsets.topic.num.partitions=1
            transaction.state.log.replication.factor=1
            transaction.state.log.min.isr=1
            transaction.state.log.num.partitions=1
            group.initial.rebalance.delay.ms=0
            log.cleaner.dedupe.buffer.size=16777216
            auto.create.topics.enable=false
            """;

    final String address = "127.0.0.1:" + Launched.freePort();
    private final String clusterId = Uuid.randomUuid().toString();
    private final Path folder;
    private final KafkaRaftServer controller;
    private Process broker;

    KillableKafka(Path folder) throws Exception {
        this.folder = Files.createDirectories(folder);
        int port = Launched.freePort();
        Properties settings = new Properties();
        settings.load(
                new StringReader(format(1, "controller", "CONTROLLER://127.0.0.1:" + port) + COMMON.formatted(port)));
        Files.writeString(
                folder.resolve("broker.properties"),
                format(2, "broker", "PLAINTEXT://" + address) + COMMON.formatted(port));
        start();
        Runtime.getRuntime().addShutdownHook(new Thread(this::kill));
        controller = new KafkaRaftServer(new KafkaConfig(settings, false), Time.SYSTEM);
        controller.startup();
    }

    private String format(int id, String role, String listener) throws Exception {
        String logs = folder.resolve(role).toString();
        new Formatter()
                .setPrintStream(new PrintStream(OutputStream.nullOutputStream(), false, UTF_8))
                .setNodeId(id)
                .setClusterId(clusterId)
                .setControllerListenerName("CONTROLLER")
                .addDirectory(logs)
                .setMetadataLogDirectory(logs)
                .run();
        return "node.id=%d\nprocess.roles=%s\nlisteners=%s\nlog.dirs=%s\n".formatted(id, role, listener, logs);
    }

    void start() throws IOException {
        broker = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-XX:TieredStopAtLevel=1",
                        "-XX:+UseSerialGC",
                        "-cp",
                        System.getProperty("java.class.path"),
                        "kafka.Kafka",
                        folder.resolve("broker.properties").toString())
                .redirectErrorStream(true)
                .redirectOutput(
                        ProcessBuilder.Redirect.appendTo(folder.resolve("log").toFile()))
                .start();
    }

    void kill() {
        broker.destroyForcibly().onExit().join();
    }

    /** STOP makes it a black hole, as a cut cable would, and CONT ends that. */
    void signal(String name) throws IOException, InterruptedException {
        assertThat(new ProcessBuilder("sh", "-c", "kill -" + name + " " + broker.pid())
                        .start()
                        .waitFor())
                .isZero();
    }

    @Override
    public void close() {
        kill();
        controller.shutdown();
        controller.awaitShutdown();
    }
}
