package io.gidwatch.watcher;

import io.gidwatch.watcher.node.AcceptRequests;
import io.gidwatch.watcher.node.NodeWatch;
import java.io.IOException;
import java.util.function.LongSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What a watcher sees to once a second: following repairs, answering {@code gidwatch accept}, and owning up to lost events. */
final class Chores {
    private static final Logger LOG = LoggerFactory.getLogger(Chores.class);
    private static final int ROUNDS_BETWEEN_NOTICES = 60;

    private final String node;
    private final AcceptRequests requests;
    private final LongSupplier dropped;
    private long reported;
    private int quietRounds;
    private boolean deaf;

    Chores(String node, AcceptRequests requests, LongSupplier dropped) {
        this.node = node;
        this.requests = requests;
        this.dropped = dropped;
    }

    void round(NodeWatch watch) {
        watch.followRepairs();
        answerRequests(watch);
        quietRounds = Math.max(0, quietRounds - 1);
        if (quietRounds == 0) {
            reportLosses(watch);
        }
    }

    void reportLosses(NodeWatch watch) {
        long total = dropped.getAsLong();
        if (total > reported) {
            // With the total, a notice makes up for an earlier one that was itself dropped.
            String text = ("Events were dropped before Kafka had them: %d now, %d since the watcher started. The spool"
                            + " was over watcher.spool_megabytes or damaged, or they were too large to send.")
                    .formatted(total - reported, total);
            LOG.warn("{}: {}", node, text);
            watch.eventsDropped(text);
            reported = total;
            quietRounds = ROUNDS_BETWEEN_NOTICES;
        }
    }

    void answerRequests(NodeWatch watch) {
        try {
            requests.answer(watch::accept);
            deaf = false;
        } catch (IOException e) {
            if (!deaf) {
                LOG.warn("{}: cannot answer gidwatch accept in {}: {}", node, requests.folder(), e.toString());
            }
            deaf = true;
        }
    }
}
