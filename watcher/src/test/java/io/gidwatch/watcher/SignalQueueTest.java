package io.gidwatch.watcher;

import static org.assertj.core.api.Assertions.assertThat;

import io.gidwatch.schemas.NetlinkEvent;
import io.gidwatch.schemas.NetlinkKind;
import io.gidwatch.watcher.kernel.Signal;
import java.util.Set;
import org.junit.jupiter.api.Test;

class SignalQueueTest {
    private final SignalQueue queue = new SignalQueue();

    private static Signal cause(int uptimeMillis) {
        return new Signal.Netlink(
                NetlinkEvent.newBuilder()
                        .setKind(NetlinkKind.ADDRESS_ADDED)
                        .setNetdev("eth0")
                        .setIfindex(2)
                        .setUptimeMillis(uptimeMillis)
                        .build(),
                Set.of("p"));
    }

    @Test
    void aBurstAsksForOneLookAfterItsCauses() {
        queue.add(cause(1));
        queue.add(new Signal.PortsChanged());
        queue.add(cause(2));
        queue.add(new Signal.PortsChanged());

        assertThat(queue.drain()).containsExactly(cause(1), cause(2), new Signal.PortsChanged());
        assertThat(queue.drain()).isEmpty();
    }

    @Test
    void aFloodIsCutShortWithAnOverrunAndCrowdsOutNoFlap() {
        for (int i = 0; i < 100_000; i++) {
            queue.add(cause(i));
            queue.add(new Signal.DeviceOpened());
        }
        Signal down = new Signal.PortState("p", false);
        Signal up = new Signal.PortState("p", true);
        queue.add(down);
        queue.add(up);
        queue.add(down);
        queue.add(new Signal.DeviceFatal("p"));

        assertThat(queue.drain())
                .hasSize(SignalQueue.LIMIT + 6)
                .containsSequence(down, up, down)
                .contains(new Signal.Overrun(), new Signal.DeviceFatal("p"));
    }
}
