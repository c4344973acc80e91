package io.gidwatch.lab.bench;

import static com.google.common.base.Preconditions.checkState;

import io.gidwatch.feed.follow.Recorder;
import io.gidwatch.feed.store.Database;
import io.gidwatch.node.ConfigFile;
import io.gidwatch.schemas.EventKind;
import io.gidwatch.schemas.Incident;
import io.gidwatch.schemas.IncidentJob;
import io.gidwatch.schemas.IncidentState;
import io.gidwatch.schemas.NetlinkEvent;
import io.gidwatch.schemas.NetlinkKind;
import io.gidwatch.schemas.NodeEvent;
import io.gidwatch.schemas.Verdict;
import io.gidwatch.schemas.kafka.Codec;
import io.gidwatch.schemas.kafka.Kafka;
import io.gidwatch.schemas.kafka.Topic;
import io.gidwatch.server.broker.EmbeddedBroker;
import io.vertx.core.json.JsonArray;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.IntFunction;
import java.util.stream.Stream;
import org.apache.avro.specific.SpecificRecord;
import org.apache.kafka.clients.producer.Producer;

/** Times searches of a large audit trail, and the stream, over HTTP. The records are invented. */
final class FeedBenchmark {
    private static final int NODES = 10_000;
    private static final int JOBS = 20_000;
    private static final int CLIENTS = 50;

    private FeedBenchmark() {}

    /** The argument, if any, is the number of records. */
    public static void main(String[] args) throws Exception {
        Path folder = Files.createTempDirectory("feed");
        int records = args.length > 0 ? Integer.parseInt(args[0]) : 5_000_000;
        Path file = Files.createDirectory(folder.resolve("feed")).resolve(Database.FILE);
        fill(file, records);
        System.out.printf("%,d records in %,d MB%n", records, Files.size(file) / 1_000_000);
        Timing.run(List.of("dd", "if=" + file, "iflag=nocache", "count=0"), "");

        try (EmbeddedBroker broker = new EmbeddedBroker("bench", folder.resolve("kafka"), null)) {
            Kafka kafka = broker.kafka();
            Path config = Files.writeString(folder.resolve("c.yaml"), ConfigFile.write("bench", kafka.settings()));
            try (Launched feed = new Launched(file.getParent(), "serve", "--roles=feed", "--config=" + config)) {
                feed.awaitReady().get("api/audit");
                search(feed, "by node, the newest 100, from disk", n -> "order=newest&node=n" + n % NODES);
                search(feed, "by job, from disk", n -> "job=" + n % JOBS);
                search(feed, "by node, the newest 100, again", n -> "order=newest&node=n" + n % NODES);
                search(feed, "by job, again", n -> "job=" + n % JOBS);
                stream(feed, kafka);
            }
        }
    }

    /** Over 390 days, with each node's records far apart. One in twenty is a decision about a job. */
    private static void fill(Path file, int records) throws Exception {
        Instant start = Instant.now().minus(Duration.ofDays(390));
        long step = Duration.ofDays(390).toMillis() / records;
        long[] sequences = new long[NODES];
        Random random = new Random(1);
        Recorder recorder = new Recorder();
        try (Database database = Database.open(file, "bench", start)) {
            database.write(sql -> sql.update("PRAGMA cache_size = -2000000")); // Only to be done sooner.
            for (int batch = 0; batch < records; batch += 250_000) {
                int from = batch;
                database.write(sql -> {
                    for (int i = from; i < Math.min(records, from + 250_000); i++) {
                        Instant at = start.plusMillis(i * step);
                        int node = random.nextInt(NODES);
                        SpecificRecord record = i % 20 == 0
                                ? incident("n" + node, i / 20 % JOBS, at)
                                : event("n" + node, ++sequences[node], at);
                        recorder.file(sql, record, Codec.encode(record), at);
                    }
                });
                recorder.drain();
            }
        }
    }

    private static void search(Launched feed, String what, IntFunction<String> query) throws InterruptedException {
        Samples times = new Samples();
        for (int n : new Random(2).ints(300, 0, Integer.MAX_VALUE).toArray()) {
            long began = System.nanoTime();
            String answer = feed.get("api/audit?" + query.apply(n));
            times.add(System.nanoTime() - began);
            checkState(!new JsonArray(answer).isEmpty(), "Nothing matches %s", query.apply(n));
        }
        times.print("Search " + what);
    }

    private static void stream(Launched feed, Kafka kafka) throws Exception {
        HttpClient client =
                HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
        AtomicLong sentAt = new AtomicLong();
        Samples times = new Samples();
        Semaphore arrivals = new Semaphore(0);
        for (int i = 0; i < CLIENTS; i++) {
            Stream<String> lines = client.send(
                            HttpRequest.newBuilder(URI.create(feed.url("api/stream")))
                                    .build(),
                            HttpResponse.BodyHandlers.ofLines())
                    .body();
            Thread reader = new Thread(() -> lines.filter(line -> line.contains("\"kind\":\"DECISION\""))
                    .forEach(line -> {
                        times.add(System.nanoTime() - sentAt.get());
                        arrivals.release();
                    }));
            reader.setDaemon(true);
            reader.setUncaughtExceptionHandler((thread, feedStopped) -> {});
            reader.start();
        }
        try (Producer<String, byte[]> producer = kafka.producer(Map.of("transactional.id", "bench"))) {
            producer.initTransactions();
            producer.partitionsFor(kafka.name(Topic.INCIDENTS));
            for (int i = 0; i < 200; i++) {
                Thread.sleep(100);
                sentAt.set(System.nanoTime());
                producer.beginTransaction();
                var unused = producer.send(kafka.record(Topic.INCIDENTS, incident("live" + i, i, Instant.now())));
                producer.commitTransaction();
                checkState(arrivals.tryAcquire(CLIENTS, 1, TimeUnit.MINUTES), "A client missed incident %s", i);
            }
        }
        times.print("An incident, from its sending to each of " + CLIENTS + " stream clients");
    }

    private static NodeEvent event(String node, long sequence, Instant at) {
        return NodeEvent.newBuilder()
                .setCluster("bench")
                .setNode(node)
                .setBootId("8f0c7a52-3b1e-4d0a-9a57-0c1d2e3f4a5b")
                .setSequence(sequence)
                .setUptimeMillis(sequence)
                .setTime(at)
                .setKind(EventKind.NETLINK)
                .setNetlink(new NetlinkEvent(NetlinkKind.ADDRESS_REMOVED, "eth2", 2, "10.200.0.8/24", sequence))
                .build();
    }

    private static Incident incident(String node, int job, Instant at) {
        return Incident.newBuilder()
                .setId(node + "-" + at.toEpochMilli())
                .setCluster("bench")
                .setNode(node)
                .setRevision(1)
                .setState(IncidentState.RESOLVED)
                .setSummary("mlx5_0: the RoCE v2 GID of 10.200.0.8 moved from index 3 to 4")
                .setOpenedAt(at)
                .setUpdatedAt(at)
                .setJobs(List.of(IncidentJob.newBuilder()
                        .setId(Integer.toString(job))
                        .setName("train")
                        .setVerdict(Verdict.HIT)
                        .setEvidence("HELD_THE_SLOT")
                        .setWhy("it had queue pairs on the port, and its settings select that index")
                        .setExposedAt(at)
                        .build()))
                .build();
    }
}
