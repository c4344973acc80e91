package io.gidwatch.server.broker;

import com.google.common.util.concurrent.Uninterruptibles;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import javax.management.JMException;
import javax.management.ObjectName;
import kafka.server.KafkaConfig;
import kafka.server.KafkaRaftServer;
import org.apache.kafka.common.utils.Time;

/**
 * After a crash, runs the controller alone until it has fenced the dead broker.
 *
 * <p>Otherwise the new broker leads its partitions under the old registration, and loses them when that expires. Kafka
 * takes a partition without a leader for deleted, and skips the markers of any transaction that ends just then. That
 * transaction stays open for ever, and the processor, which waits for it, never starts.
 */
final class CrashRecovery {
    private static final Duration PAUSE = Duration.ofMillis(50);

    /** A broker that died before it had ever registered is never fenced. */
    private static final int MOST_PAUSES = 300;

    private CrashRecovery() {}

    /** Takes the settings of the combined server, and the address of its controller. */
    static void run(Path logs, Map<String, Object> combined, String controller) {
        if (Files.notExists(logs.resolve("meta.properties")) || Files.exists(logs.resolve(".kafka_cleanshutdown"))) {
            return;
        }
        Map<String, Object> settings = new HashMap<>(combined);
        settings.put("process.roles", "controller");
        settings.put("listeners", "CONTROLLER://" + controller);
        settings.remove("advertised.listeners");
        settings.put("broker.session.timeout.ms", 200);
        settings.put("broker.heartbeat.interval.ms", 50);
        KafkaRaftServer server = new KafkaRaftServer(new KafkaConfig(settings, false), Time.SYSTEM);
        server.startup();
        for (int pauses = 0; pauses < MOST_PAUSES && !isFenced(); pauses++) {
            Uninterruptibles.sleepUninterruptibly(PAUSE);
        }
        server.shutdown();
        server.awaitShutdown();
    }

    private static boolean isFenced() {
        try {
            ObjectName count = new ObjectName("kafka.controller:type=KafkaController,name=FencedBrokerCount");
            return ManagementFactory.getPlatformMBeanServer().getAttribute(count, "Value") instanceof Number fenced
                    && fenced.intValue() > 0;
        } catch (JMException notYetThere) {
            return false;
        }
    }
}
