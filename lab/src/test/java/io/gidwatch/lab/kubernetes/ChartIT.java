package io.gidwatch.lab.kubernetes;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class ChartIT {
    private final ControlPlane plane = ControlPlane.shared();

    @AfterEach
    void clear() {
        plane.uninstallChart("chart");
        plane.kubectl("delete", "node", "chart-1", "--ignore-not-found");
    }

    @Test
    void theServersAccountSeesNodesAndNoSecrets() {
        String account = "--kubeconfig=" + plane.installChart("chart");
        plane.addNode("chart-1");
        plane.restartApiServer();

        assertThat(plane.kubectl(account, "get", "node", "chart-1")).contains(" Ready ");
        assertThat(plane.tryKubectl(account, "get", "secrets", "--namespace=chart")
                        .errors())
                .contains("Forbidden");
    }
}
