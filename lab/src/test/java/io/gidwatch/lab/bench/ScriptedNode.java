package io.gidwatch.lab.bench;

import static io.gidwatch.lab.bench.Launched.option;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;

import io.gidwatch.http.Endpoint;
import io.gidwatch.node.ConfigFile;
import io.gidwatch.node.NodeConfig;
import io.gidwatch.schemas.kafka.Kafka;
import io.gidwatch.watcher.Watcher;
import io.gidwatch.watcher.linux.LinuxKernel;
import io.gidwatch.watcher.node.WatcherSettings;
import io.gidwatch.watcher.simulated.Nic;
import io.gidwatch.watcher.simulated.SimulatedKernel;
import io.gidwatch.watcher.simulated.SimulatedProcess;
import java.io.IOException;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardWatchEventKinds;
import java.nio.file.WatchKey;
import java.nio.file.WatchService;
import java.util.List;
import java.util.concurrent.locks.LockSupport;

/**
 * A real watcher in a process of its own, on a simulated kernel that follows the lines of a file. A new process replays
 * them first, so the kernel outlives a kill. A real kernel is listened to as well, so that its cost is counted.
 */
public final class ScriptedNode {
    private final SimulatedKernel kernel;
    private SimulatedProcess holder;
    private int done;

    private ScriptedNode(int devices) {
        kernel = Kernels.withDevices(devices);
    }

    /** The watcher keeps its data in {@code folder/state}. */
    public static Launched launch(Path folder, Path config, int devices) throws IOException {
        tell(folder);
        return new Launched(ScriptedNode.class, folder, "watch", "--config=" + config, "--devices=" + devices);
    }

    /**
     * Each line is {@code fault JOB}, {@code repair}, {@code add ADDRESS}, {@code remove ADDRESS},
     * {@code storm SECONDS}, {@code flood}, {@code unload} or {@code load}.
     */
    public static void tell(Path folder, String... lines) throws IOException {
        Files.write(
                Files.createDirectories(folder.resolve("script")).resolve("lines"),
                List.of(lines),
                UTF_8,
                CREATE,
                APPEND);
    }

    /** The node is named for its folder. */
    public static void main(String[] args) throws Exception {
        NodeConfig config = ConfigFile.read(Path.of(option(args, "config")), NodeConfig.class);
        Path folder = Path.of(option(args, "data"));
        ScriptedNode node = new ScriptedNode(Integer.parseInt(option(args, "devices")));
        WatcherSettings settings = Kernels.settings();
        settings.snapshotPeriod = config.watcher.snapshotPeriod;
        try (WatchService changes = FileSystems.getDefault().newWatchService();
                LinuxKernel real = new LinuxKernel();
                Endpoint endpoint = new Endpoint(config.cluster, config.http, Integer.parseInt(option(args, "port")))) {
            folder.resolve("script").register(changes, StandardWatchEventKinds.ENTRY_MODIFY);
            node.follow(folder);
            endpoint.monitor(
                    "watcher",
                    Watcher.start(
                            new Kafka(config.cluster, config.kafka),
                            folder.getFileName().toString(),
                            settings,
                            node.kernel,
                            folder.resolve("state"),
                            failure -> Runtime.getRuntime().halt(1)));
            while (true) {
                WatchKey key = changes.take();
                key.pollEvents();
                key.reset();
                node.follow(folder);
            }
        }
    }

    private void follow(Path folder) throws IOException {
        String text = Files.readString(folder.resolve("script/lines"));
        for (String line :
                text.substring(0, text.lastIndexOf('\n') + 1).lines().skip(done).toList()) {
            String argument = line.substring(line.indexOf(' ') + 1);
            switch (line.split(" ", 2)[0]) {
                case "fault" -> {
                    holder = Kernels.hold(kernel, argument);
                    Kernels.readd(kernel);
                }
                case "repair" -> {
                    holder.end();
                    Kernels.readd(kernel);
                }
                case "add" -> kernel.addAddress(Kernels.NIC, argument);
                case "remove" -> kernel.removeAddress(Kernels.NIC, argument);
                case "storm" -> storm(Integer.parseInt(argument));
                case "flood" -> flood();
                case "unload" -> {
                    kernel.setOnHold(true);
                    kernel.removeDevice(Kernels.NIC);
                }
                case "load" -> {
                    kernel.addDevice(Kernels.NIC, Nic.CONNECTX);
                    kernel.addAddress(Kernels.NIC, Kernels.ADDRESS);
                    kernel.setOnHold(false);
                }
                default -> throw new IllegalArgumentException(line);
            }
            done++;
        }
    }

    /** More events than a watcher can queue, while it is kept out of the kernel. */
    private void flood() {
        synchronized (kernel) {
            for (int pair = 0; pair < 3_000; pair++) {
                kernel.addAddress(Kernels.NIC, "10.9.0.1");
                kernel.removeAddress(Kernels.NIC, "10.9.0.1");
            }
        }
    }

    /** 10,000 netlink events a second, each of which changes the table. */
    private void storm(int seconds) {
        long began = System.nanoTime();
        for (long pair = 0; pair < seconds * 5_000L; pair++) {
            LockSupport.parkNanos(began + pair * 200_000 - System.nanoTime());
            Kernels.readd(kernel);
        }
        System.out.printf("The storm took %.1f s%n", (System.nanoTime() - began) / 1e9);
    }
}
