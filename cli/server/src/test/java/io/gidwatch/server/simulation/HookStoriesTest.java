package io.gidwatch.server.simulation;

import static io.gidwatch.server.simulation.Node.COMPUTE;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import io.gidwatch.hooks.scheduler.SchedulerException;
import io.gidwatch.hooks.site.Hook;
import io.gidwatch.hooks.site.HookScheduler;
import io.gidwatch.hooks.site.HookSettings;
import io.gidwatch.hooks.site.Request;
import io.gidwatch.processor.policy.Policy;
import io.gidwatch.schemas.AttemptKind;
import io.gidwatch.schemas.DrainedBy;
import io.gidwatch.schemas.Role;
import io.gidwatch.schemas.kafka.Topic;
import io.gidwatch.server.simulation.Workload.Reaction;
import io.gidwatch.server.simulation.Workload.Use;
import io.gidwatch.watcher.node.PortSettings;
import io.gidwatch.watcher.node.WatcherSettings;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The whole loop on ten simulated nodes, whose scheduler is reached only through a hook. */
class HookStoriesTest {
    private static final ObjectMapper JSON = new ObjectMapper();

    private final World world = new World(new Random(1), 10, new Policy(), withComputePort());
    private final Node first = world.nodes.get(0);

    /** The key of every request, by its type. */
    private final ListMultimap<String, String> keys = ArrayListMultimap.create();

    private final Set<String> done = new HashSet<>();
    private String busyWith = "";
    private String losesAnswersTo = "";

    private static WatcherSettings withComputePort() {
        PortSettings port = new PortSettings();
        port.role = Role.COMPUTE;
        WatcherSettings settings = new WatcherSettings();
        settings.ports.put(COMPUTE, port);
        return settings;
    }

    private void start(boolean lists) {
        HookSettings settings = new HookSettings();
        settings.lists = lists;
        world.server.scheduler = new HookScheduler("test", this::answer, settings);
        world.workload.kind = AttemptKind.SITE_JOB;
        pass(60);
    }

    /** A hook that trusts its keys: one that came again for a new deed would leave that deed undone. */
    private Hook.Answer answer(Request sent) throws SchedulerException {
        JsonNode request = parse(sent.json());
        String type = request.get("type").asText();
        String node = request.path("node").asText();
        keys.put(type, sent.key());
        if (type.equals(busyWith)) {
            throw SchedulerException.unreachable("Busy.");
        }
        if (type.equals("drain") && world.scheduler.peekNode(node).drainedBy() == DrainedBy.OTHER) {
            return new Hook.Answer(true, "someone else's", true);
        }
        ObjectNode answer = JSON.createObjectNode();
        if (done.add(sent.key())) {
            switch (type) {
                case "drain" -> world.referee.drain(node, request.get("reason").asText());
                case "release" -> world.referee.release(node);
                case "requeue" ->
                    world.referee.requeue(
                            world.scheduler.peekJob(request.get("job").asText()), "asked");
                default -> list(answer);
            }
        }
        if (type.equals(losesAnswersTo)) {
            throw SchedulerException.unreachable("Lost.");
        }
        return new Hook.Answer(false, answer.toString(), true);
    }

    private void list(ObjectNode answer) throws SchedulerException {
        world.scheduler
                .nodes()
                .forEach(node -> answer.withArray("nodes")
                        .addObject()
                        .put("name", node.name())
                        .put("drained", node.drainedBy() != DrainedBy.NOBODY)
                        .put("reason", node.reason()));
        answer.putArray("jobs");
        world.scheduler
                .jobs()
                .forEach(job -> answer.withArray("jobs")
                        .addObject()
                        .put("id", job.id())
                        .put("restarts", job.restarts())
                        .put(
                                "state",
                                job.state() == null ? "queued" : job.state().name())
                        .set("nodes", JSON.valueToTree(job.nodes())));
    }

    private static JsonNode parse(String json) {
        try {
            return JSON.readTree(json);
        } catch (JsonProcessingException e) {
            throw new UncheckedIOException(e);
        }
    }

    private void pass(int seconds) {
        world.time.pass(Duration.ofSeconds(seconds));
    }

    private void link(Node node, boolean up, int thenSeconds) {
        node.kernel.setCarrier(COMPUTE, up);
        pass(thenSeconds);
    }

    private void restartGidwatch() {
        world.server.killHooks();
        world.server.restartProcessor();
    }

    private Set<String> distinctKeys(String type) {
        return Set.copyOf(keys.get(type));
    }

    @Test
    void aHitJobIsRequeuedUnderOneKeyThroughRetriesAndARestartAndItsNodeReturns() {
        start(true);
        String job = world.workload.submit(Use.PINNED, Reaction.HANGS, null, world.nodes.subList(0, 2));
        pass(60);
        busyWith = "requeue";
        first.readd(COMPUTE);
        pass(100);
        restartGidwatch();
        pass(100);
        busyWith = "";
        pass(100);
        assertThat(world.drainedByGidwatch()).containsExactly("n0");
        assertThat(world.referee.requeued).containsOnlyKeys(job + "#0");
        assertThat(world.wire.all(Topic.ACTIONS))
                .filteredOn(action -> job.equals(action.getJobId()))
                .hasSizeGreaterThan(2);
        assertThat(distinctKeys("requeue")).hasSize(1);

        first.readd(COMPUTE);
        pass(200);
        assertThat(world.drainedByGidwatch()).isEmpty();
        assertThat(world.openIncidents()).isEmpty();

        world.node(world.scheduler.peekJob(job).nodes().get(0)).readd(COMPUTE);
        pass(60);
        assertThat(world.referee.requeued).containsOnlyKeys(job + "#0", job + "#1");
    }

    @Test
    void anAttemptThatDoesNotSayItsRestartCountIsNotTakenForALaterOne() {
        start(true);
        String job = world.workload.submit(Use.PINNED, Reaction.HANGS, null, List.of(first));
        pass(60);
        world.workload.countsRestarts = false;
        world.scheduler.restart(job);
        pass(60);
        first.readd(COMPUTE);
        pass(60);
        assertThat(world.workload.isBroken(job)).isTrue();
        assertThat(world.drainedByGidwatch()).containsExactly("n0");
        assertThat(keys.get("requeue")).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void drainsKeepToTheBudgetAndTheirKeysAcrossRestarts(boolean lists) {
        start(lists);
        busyWith = "drain";
        link(first, false, 100);
        restartGidwatch();
        link(world.nodes.get(1), false, 100);
        busyWith = "";
        link(world.nodes.get(1), true, 100);
        assertThat(world.drainedByGidwatch()).hasSizeLessThanOrEqualTo(1);
        pass(200);
        assertThat(world.drainedByGidwatch()).containsExactly("n0");

        restartGidwatch();
        link(first, true, 700);
        assertThat(world.drainedByGidwatch()).isEmpty();
        assertThat(world.openIncidents()).isEmpty();
        link(first, false, 60);
        assertThat(world.drainedByGidwatch()).containsExactly("n0");
        // With lists, the scheduler shows that the first drain failed, which lets the other node have a try.
        assertThat(distinctKeys("drain")).hasSize(lists ? 3 : 2);
    }

    @Test
    void withoutListsAFaultAfterAnUnansweredReleaseDrainsAgainUnderANewKey() {
        start(false);
        link(first, false, 60);
        losesAnswersTo = "release";
        link(first, true, 250);
        assertThat(world.drainedByGidwatch()).isEmpty();
        link(first, false, 100);
        assertThat(world.incidents()).hasSize(1);
        assertThat(world.drainedByGidwatch()).containsExactly("n0");
        assertThat(distinctKeys("drain")).hasSize(2);
    }

    @Test
    void withoutListsARefusedDrainIsNeverReleasedAndIsAskedForAgain() {
        start(false);
        world.scheduler.adminDrain("n0", "bad fan");
        link(first, false, 60);
        link(first, true, 700);
        assertThat(keys.keySet()).containsExactly("drain");

        link(first, false, 60);
        world.scheduler.adminResume("n0");
        pass(400);
        assertThat(world.drainedByGidwatch()).containsExactly("n0");
    }
}
