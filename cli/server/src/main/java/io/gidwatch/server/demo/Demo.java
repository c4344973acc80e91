package io.gidwatch.server.demo;

import static io.gidwatch.server.demo.Fleet.DEVICE;

import com.google.common.io.Closer;
import io.gidwatch.feed.Words;
import io.gidwatch.hooks.scheduler.Scheduler;
import io.gidwatch.http.Endpoint;
import io.gidwatch.schemas.JobState;
import io.gidwatch.schemas.Mode;
import io.gidwatch.schemas.kafka.Kafka;
import io.gidwatch.server.ServerConfig;
import io.gidwatch.watcher.Watcher;
import io.gidwatch.watcher.simulated.SimulatedKernel;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/**
 * Real watchers on a simulated {@link Fleet}, and the story that happens to it every two minutes. The story plays the
 * network, the users and the operator. Everything that gidwatch does about it is gidwatch's own doing.
 */
public final class Demo implements Closeable {
    private final Consumer<String> lines;
    private final Fleet fleet = new Fleet(this::narrate);
    private final Closer watchers = Closer.create();
    private final Thread story = new Thread(this::play, "demo");

    /** From the clock, since the incidents of earlier runs are kept and should not name the same jobs. */
    private long lastJobId = Instant.now().getEpochSecond() % 10_000_000;

    public Demo(Kafka kafka, Path data, Endpoint endpoint, Consumer<String> lines, Consumer<Throwable> onFailure)
            throws IOException {
        this.lines = lines;
        story.setDaemon(true);
        story.setUncaughtExceptionHandler((thread, failure) -> onFailure.accept(failure));
        try {
            for (Fleet.Node node : fleet.nodes) {
                Watcher watcher = Watcher.start(
                        kafka, node.name(), config().watcher, node.kernel(), data.resolve(node.name()), onFailure);
                watchers.register(watcher::close);
                endpoint.monitor("watcher", watcher);
            }
        } catch (IOException e) {
            watchers.close();
            throw e;
        }
    }

    /** It acts, and its waits are short enough to watch. */
    public static ServerConfig config() {
        ServerConfig config = new ServerConfig();
        config.cluster = "demo";
        config.mode = Mode.ACT;
        config.policy.releaseAfter = Duration.ofSeconds(6);
        config.policy.silentAfterPeriods = 15;
        config.watcher.snapshotPeriod = Duration.ofSeconds(2);
        return config;
    }

    public Scheduler scheduler() {
        return fleet.scheduler;
    }

    public void begin() {
        story.start();
    }

    private void play() {
        try {
            for (int round = 0; ; round++) {
                playOn(fleet.nodes.get(round % fleet.nodes.size()), fleet.nodes.get((round + 1) % fleet.nodes.size()));
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private void playOn(Fleet.Node victim, Fleet.Node partner) throws InterruptedException {
        SimulatedKernel kernel = victim.kernel();
        String training = submit(Fleet.TRAINING, victim.name(), partner.name());
        String bystander = submit("tokenize", victim.name());
        TimeUnit.SECONDS.sleep(3);

        narrate(victim.name() + " loses its carrier for a second, and its network manager drops the address");
        kernel.setCarrier(DEVICE, false);
        kernel.removeAddress(DEVICE, victim.address());
        TimeUnit.SECONDS.sleep(1);
        kernel.setCarrier(DEVICE, true);
        kernel.addAddress(DEVICE, victim.address());

        for (int waited = 0; waited < 45 && fleet.scheduler.peekJob(training).restarts() == 0; waited++) {
            TimeUnit.SECONDS.sleep(1);
        }
        if (fleet.scheduler.peekJob(training).restarts() == 0) {
            narrate("job " + training + " has hung since the fault, and its owner cancels it");
            fleet.scheduler.end(training, JobState.CANCELLED);
        }
        TimeUnit.SECONDS.sleep(3);
        narrate("nothing holds the GID now, and an operator re-adds the address on " + victim.name());
        kernel.removeAddress(DEVICE, victim.address());
        kernel.addAddress(DEVICE, victim.address());

        TimeUnit.SECONDS.sleep(12);
        narrate("the next fault comes in two minutes. In another terminal, try: gidwatch incidents " + victim.name());
        TimeUnit.SECONDS.sleep(115);
        for (String id : List.of(training, bystander)) {
            if (fleet.scheduler.peekJob(id).state() == JobState.RUNNING) {
                fleet.scheduler.end(id, JobState.COMPLETED);
            }
        }
    }

    private String submit(String name, String... nodes) {
        String id = Long.toString(++lastJobId);
        fleet.scheduler.submit(id, name, "demo", List.of(nodes), null);
        return id;
    }

    private void narrate(String what) {
        lines.accept(Words.of(Instant.now()) + " [simulated] " + what);
    }

    @Override
    public void close() throws IOException {
        story.interrupt();
        watchers.close();
    }
}
