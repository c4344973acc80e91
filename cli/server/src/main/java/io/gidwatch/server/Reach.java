package io.gidwatch.server;

import com.google.common.base.Throwables;
import io.gidwatch.node.ConfigFile;
import io.gidwatch.node.NodeConfig;
import io.gidwatch.node.Places;
import io.gidwatch.node.RefusalException;
import io.gidwatch.schemas.kafka.Kafka;
import io.gidwatch.schemas.kafka.Topics;
import io.gidwatch.server.topics.Role;
import io.gidwatch.watcher.FolderLock;
import java.nio.file.Files;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletionException;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ListTopicsOptions;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.AuthorizationException;

/** Finds the Kafka of a running server: the configured one, else the one that {@code up} has embedded. */
public final class Reach {
    /** Where {@code up} leaves its broker's address and password, in the data folder, while it runs. */
    public static final String CLIENT_FILE = "client.yaml";

    /** The demo's own data folder, within the real one. */
    public static final String DEMO_FOLDER = "demo";

    /** Whose lock {@code up} holds on its data folder. One that was killed leaves its file, but not its lock. */
    public static final String LOCK_OWNER = "server";

    private static final int PATIENCE_MILLIS = 10_000;

    private Reach() {}

    /** Does the work, and words Kafka's failures for an operator. */
    public static <T> T server(Places places, Function<Kafka, T> work) {
        Kafka kafka = find(places);
        try {
            requireCluster(kafka);
            return work.apply(kafka);
        } catch (KafkaException | CompletionException e) {
            throw failure(kafka, e);
        }
    }

    public static RefusalException failure(Kafka kafka, RuntimeException e) {
        String why = String.valueOf(Throwables.getRootCause(e).getMessage());
        String advice = lacksARule(e) ? (why.endsWith(".") ? " " : ". ") + Topics.ADVICE : "";
        return new RefusalException("Cannot use " + kafka + ": " + why + advice, e);
    }

    public static boolean lacksARule(RuntimeException e) {
        return Throwables.getCausalChain(e).stream().anyMatch(AuthorizationException.class::isInstance);
    }

    private static Kafka find(Places places) {
        NodeConfig config = places.config(ServerConfig.class);
        if (config.kafka.containsKey("bootstrap.servers")) {
            return new Kafka(config.cluster, config.kafka);
        }
        return Stream.of(places.data(), places.data().resolve(DEMO_FOLDER))
                .filter(folder -> !FolderLock.isFree(folder, LOCK_OWNER))
                .map(folder -> folder.resolve(CLIENT_FILE))
                .filter(file -> !Files.notExists(file))
                .findFirst()
                .map(file -> ConfigFile.read(file, NodeConfig.class))
                .map(client -> new Kafka(client.cluster, client.kafka))
                .orElseThrow(
                        () -> new RefusalException(
                                "No server is running on " + places.data()
                                        + ". Start one with gidwatch up, or give its --data, or a --config with kafka.bootstrap.servers."));
    }

    private static void requireCluster(Kafka kafka) {
        Set<String> topics;
        try (Admin admin = kafka.admin()) {
            topics = admin.listTopics(new ListTopicsOptions().timeoutMs(PATIENCE_MILLIS))
                    .names()
                    .toCompletionStage()
                    .toCompletableFuture()
                    .join();
        }
        List<String> needed = Role.OPERATOR.reads().stream().map(kafka::name).toList();
        List<String> unseen =
                needed.stream().filter(topic -> !topics.contains(topic)).toList();
        if (unseen.equals(needed)) {
            throw new RefusalException(
                    "%s shows no topics of the cluster '%s'. Check the cluster's name and this credential's rights. %s"
                            .formatted(kafka, kafka.cluster(), Topics.ADVICE));
        } else if (!unseen.isEmpty()) {
            throw new RefusalException("%s does not show %s to this credential. %s"
                    .formatted(kafka, String.join(", ", unseen), Topics.ADVICE));
        }
    }
}
