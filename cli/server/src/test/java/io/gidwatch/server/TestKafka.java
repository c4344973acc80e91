package io.gidwatch.server;

import com.google.common.net.HostAndPort;
import io.gidwatch.schemas.kafka.Kafka;
import io.gidwatch.server.broker.EmbeddedBroker;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import org.testcontainers.kafka.KafkaContainer;
import org.testcontainers.utility.DockerImageName;

/** The tests' broker: the embedded one, or under the profile {@code testcontainers} one in a container. */
final class TestKafka implements AutoCloseable {
    /** The system property that names the container's image. */
    static final String IMAGE = "gidwatch.kafka.image";

    private EmbeddedBroker embedded;
    private KafkaContainer container;

    /** Only the embedded broker uses the folder, and listens for nodes. */
    TestKafka(Path folder, HostAndPort listen) throws IOException {
        String image = System.getProperty(IMAGE);
        if (image == null) {
            embedded = new EmbeddedBroker("test", folder, listen);
        } else {
            container = new KafkaContainer(DockerImageName.parse(image).asCompatibleSubstituteFor("apache/kafka"));
            container.start();
        }
    }

    /** With every right. */
    Kafka kafka() {
        return embedded != null
                ? embedded.kafka()
                : new Kafka("test", Map.of("bootstrap.servers", container.getBootstrapServers()));
    }

    Kafka forNodes() {
        return embedded.forNodes();
    }

    @Override
    public void close() {
        if (embedded != null) {
            embedded.close();
        } else {
            container.stop();
        }
    }
}
