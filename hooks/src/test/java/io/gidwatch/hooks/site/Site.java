package io.gidwatch.hooks.site;

import io.gidwatch.hooks.Executor;
import io.gidwatch.hooks.Outbox;
import io.gidwatch.schemas.Action;
import io.gidwatch.schemas.ActionKind;
import io.gidwatch.schemas.Mode;
import io.gidwatch.schemas.Outcome;
import io.gidwatch.schemas.kafka.Topic;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import org.apache.avro.specific.SpecificRecord;

/** The real executor over a hook, with a clock that jumps to whatever is due next. */
final class Site implements InstantSource, Outbox {
    static final Instant START = Instant.parse("2026-03-01T12:00:00Z");

    final HookSettings settings = new HookSettings();
    final List<SpecificRecord> sent = new ArrayList<>();
    Instant now = START;

    static Action.Builder action(ActionKind kind, String node) {
        return Action.newBuilder()
                .setId(kind + "-" + node + "-1")
                .setCluster("default")
                .setKind(kind)
                .setMode(Mode.ACT)
                .setIncidentId("n1-1772366400000")
                .setNode(node)
                .setReason("gidwatch: moved")
                .setIssuedAt(START)
                .setExpiresAt(START.plusSeconds(60));
    }

    static Action.Builder requeue() {
        return action(ActionKind.REQUEUE, "n1")
                .setId("requeue-4711.0.0-1")
                .setJobId("4711")
                .setRestarts(0)
                .setAfterDrainOf(List.of("n1"));
    }

    Hook open() {
        settings.validate();
        return settings.open().orElseThrow();
    }

    Outcome carryOut(Hook hook, Action.Builder action) {
        Executor executor =
                new Executor(new HookScheduler("default", hook, settings), Mode.ACT, this, this, node -> {});
        executor.accept(action.build());
        while (executor.nextDue().isPresent()) {
            now = executor.nextDue().orElseThrow();
            executor.step();
        }
        return (Outcome) sent.get(sent.size() - 1);
    }

    @Override
    public Instant instant() {
        return now;
    }

    @Override
    public <T extends SpecificRecord> void send(Topic<T> topic, List<T> records) {
        sent.addAll(records);
    }
}
