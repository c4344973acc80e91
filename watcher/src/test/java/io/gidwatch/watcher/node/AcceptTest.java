package io.gidwatch.watcher.node;

import static io.gidwatch.schemas.FaultKind.DEVICE_LOST;
import static io.gidwatch.schemas.FaultKind.GID_MOVED;
import static io.gidwatch.schemas.FaultKind.LINK_DOWN;
import static io.gidwatch.watcher.node.Bench.NIC;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.awaitility.Awaitility.await;

import com.google.common.collect.Iterables;
import io.gidwatch.schemas.BaselineSource;
import io.gidwatch.schemas.EventKind;
import io.gidwatch.schemas.NoticeKind;
import io.gidwatch.schemas.Port;
import io.gidwatch.schemas.Role;
import io.gidwatch.watcher.simulated.Nic;
import io.gidwatch.watcher.simulated.SimulatedKernel;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class AcceptTest {
    private final Bench bench = new Bench();
    private final SimulatedKernel kernel = bench.kernel;

    @TempDir
    Path data;

    @Test
    void acceptTakesThePresentIndexForGoodAndSaysWhoAsked() {
        bench.start();
        bench.makeHole();
        assertThat(bench.watch.accept("ada"))
                .isEqualTo(new Acceptance(true, "mlx5_0: the baseline is now index 4, and was 3."));
        assertThat(bench.events(EventKind.NOTICE))
                .extracting(
                        event -> event.getNotice().getKind(),
                        event -> event.getNotice().getBy())
                .containsExactly(tuple(NoticeKind.STARTED, null), tuple(NoticeKind.BASELINE_ACCEPTED, "ada"));
        assertThat(bench.openFaults()).isEmpty();

        bench.start();
        assertThat(bench.port().getBaselineIndex()).isEqualTo(4);
        assertThat(bench.port().getBaselineSource()).isEqualTo(BaselineSource.ACCEPTED);
    }

    @Test
    void acceptForgetsGoneDevicesAndRetiresUncabledPorts() {
        kernel.addDevice("mlx5_1", Nic.CONNECTX);
        kernel.addAddress("mlx5_1", "10.201.0.8");
        bench.start();
        bench.job(3).end();
        kernel.removeDevice("mlx5_1");
        kernel.setCarrier(NIC, false);
        bench.pass(10_000);
        assertThat(bench.openFaults()).containsExactlyInAnyOrder(DEVICE_LOST, LINK_DOWN);

        assertThat(bench.watch.accept("ada").accepted()).isTrue();
        bench.pass(60_000);
        assertThat(bench.openFaults()).isEmpty();
        assertThat(bench.snapshot().getPorts()).extracting(Port::getRole).containsExactly(Role.UNUSED);
    }

    @Test
    void acceptChangesNothingWhereTheConfigurationFixesTheIndex() {
        bench.configure(NIC).gidIndex = 3;
        kernel.addDevice("mlx5_1", Nic.CONNECTX);
        kernel.addAddress("mlx5_1", "10.201.0.8");
        bench.start();
        bench.makeHole();
        kernel.removeDevice("mlx5_1");

        Acceptance result = bench.watch.accept("ada");
        assertThat(result.accepted()).isFalse();
        assertThat(result.text()).contains("mlx5_0 at index 3, and it is at 4", "gid_index");
        bench.pass(60_000);
        assertThat(bench.openFaults()).containsExactlyInAnyOrder(GID_MOVED, DEVICE_LOST);

        bench.settings.ports.clear();
        bench.start();
        assertThat(bench.watch.accept("ada").accepted()).isTrue();
        assertThat(bench.openFaults()).isEmpty();
    }

    @Test
    void acceptRefusesALayoutThatCannotBeSeenYet() {
        bench.start();
        kernel.setReadable(NIC, false);
        assertThat(bench.watch.accept("ada").text()).contains("Nothing was accepted", "cannot be read");

        kernel.reboot();
        kernel.removeDevice(NIC);
        bench.start();
        assertThat(bench.watch.accept("ada").text()).contains("Nothing was accepted", "has not come up");
    }

    @Test
    void aRequestThroughTheDataFolderGetsTheWatchersAnswer() throws Exception {
        bench.start();
        bench.makeHole();
        AcceptRequests requests = new AcceptRequests(data);
        var asked = new FutureTask<>(() -> new AcceptRequests(data).ask("Åda = root\n", Duration.ofSeconds(30)));
        new Thread(asked).start();
        await().pollInSameThread().until(() -> {
            requests.answer(bench.watch::accept);
            return asked.isDone();
        });

        assertThat(asked.get()).contains(new Acceptance(true, "mlx5_0: the baseline is now index 4, and was 3."));
        assertThat(Iterables.getLast(bench.events(EventKind.NOTICE)).getNotice().getBy())
                .isEqualTo("Åda = root\n");
        assertThat(requests.folder()).isEmptyDirectory();
    }

    @Test
    void aRequestThatNobodyAnswersIsWithdrawn() throws Exception {
        AcceptRequests requests = new AcceptRequests(data);
        assertThat(requests.ask("ada", Duration.ZERO)).isEmpty();
        assertThat(requests.folder()).isEmptyDirectory();
    }

    @Test
    void abandonedRequestsAndThoseOfAnotherVersionAreNotCarriedOut() throws IOException {
        bench.start();
        bench.makeHole();
        AcceptRequests requests = new AcceptRequests(data);
        Path old = Files.writeString(requests.folder().resolve("old.request"), "version=1\nby=ada");
        Files.setLastModifiedTime(old, FileTime.fromMillis(0));
        Files.writeString(requests.folder().resolve("later.request"), "version=2\nby=ada");
        requests.answer(bench.watch::accept);

        assertThat(bench.openFaults()).containsExactly(GID_MOVED);
        assertThat(old).doesNotExist();
        assertThat(requests.folder().resolve("later.answer")).content().contains("accepted=false");
    }
}
