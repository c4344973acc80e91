package io.gidwatch.lab.bench;

import com.google.common.net.HostAndPort;
import io.gidwatch.node.ConfigFile;
import io.gidwatch.schemas.kafka.Topics;
import io.gidwatch.server.broker.EmbeddedBroker;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** A watcher's size, idle and in a storm: with 20 simulated devices, and sending under TLS. */
final class WatcherBenchmark {
    private WatcherBenchmark() {}

    public static void main(String[] args) throws Exception {
        Path folder = Files.createTempDirectory("watcher");
        HostAndPort forNodes = HostAndPort.fromParts("127.0.0.1", Launched.freePort());
        try (EmbeddedBroker broker = new EmbeddedBroker("bench", folder.resolve("kafka"), forNodes)) {
            Topics.ensure(broker.kafka(), List.of());
            Path config = Files.writeString(
                    folder.resolve("c.yaml"),
                    ConfigFile.write("bench", broker.forNodes().settings()));
            // The watcher gets a node's jars alone, since every open jar costs memory.
            System.setProperty(
                    "java.class.path",
                    String.join(
                            ":",
                            System.getProperty("java.class.path").split(":", 2)[0],
                            "cli/node/target/classes",
                            Files.readString(Path.of("cli/node/target/classpath"))));
            Path node = folder.resolve("n1");
            try (Launched watcher = ScriptedNode.launch(node, config, 20).awaitReady()) {
                scrape(watcher, 4);
                long before = watcher.cpuMillis();
                scrape(watcher, 4);
                long between = watcher.cpuMillis();
                Thread.sleep(120_000);
                System.out.printf(
                        "Idle with 20 devices: %d MiB resident, %.2f%% of a core, or %.2f%% if scraped every 15 s%n",
                        watcher.mebibytes("VmRSS"),
                        (watcher.cpuMillis() - between) / 1200.0,
                        (between - before) / 600.0);

                ScriptedNode.tell(node, "storm 60", "fault 1");
                watcher.await("the storm's end", () -> watcher.output().contains("The storm took"));
                watcher.await("index 4 on one port and 3 on the others", () -> watcher.metric("port_gid_index") == 61);
                watcher.await("an empty spool", () -> watcher.metric("watcher_spooled_events") == 0);
                System.out.printf(
                        "600,000 netlink events. %s: at most %d MiB resident, %,.0f events dropped, and the right table%n",
                        watcher.output().replaceFirst("(?s).*(The storm took \\S+ s).*", "$1"),
                        watcher.mebibytes("VmHWM"),
                        watcher.metric("watcher_dropped_events_total"));
            }
        }
    }

    private static void scrape(Launched watcher, int scrapes) throws InterruptedException {
        for (int i = 0; i < scrapes; i++) {
            watcher.get("metrics");
            Thread.sleep(15_000);
        }
    }
}
