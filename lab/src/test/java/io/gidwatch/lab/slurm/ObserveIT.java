package io.gidwatch.lab.slurm;

import static io.gidwatch.lab.slurm.SlurmLab.FOR_EVER;
import static io.gidwatch.lab.slurm.SlurmLab.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.gidwatch.schemas.AttemptKind;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** {@code ./gidwatch up} in observe mode on a real Slurm. Only the nodes' snapshots are invented. */
class ObserveIT {
    @Test
    void aWholeIncidentIsRecordedAndSlurmIsNeverAskedToChangeAnything(@TempDir Path folder) throws IOException {
        try (SlurmLab lab = SlurmLab.start(folder);
                Server server = Server.start(lab, "observe");
                InjectedNodes nodes = new InjectedNodes(AttemptKind.SLURM_JOB)) {
            nodes.connect(server.kafka());
            String id = lab.running("--nodelist=n1,n2", FOR_EVER);

            nodes.moveGid("n1", id);
            eventually().until(() -> server.outcomes().size() == 2);
            nodes.heal();
            server.awaitEveryIncidentResolved();

            assertThat(server.outcomes())
                    .containsExactly("DRAIN n1 OBSERVING", "REQUEUE " + id + " OBSERVING", "RELEASE n1 OBSERVING");
            assertThat(lab.changesAskedFor()).isEmpty();
            assertThat(lab.isDrained("n1")).isFalse();
            lab.assertJob(id, "RUNNING", 0);
        }
    }
}
