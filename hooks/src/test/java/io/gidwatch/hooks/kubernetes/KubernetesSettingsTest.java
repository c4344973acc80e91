package io.gidwatch.hooks.kubernetes;

import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.gidwatch.schemas.Mode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class KubernetesSettingsTest {
    private final KubernetesSettings settings = new KubernetesSettings();

    @TempDir
    Path folder;

    @Test
    void aPeriodOutOfRangeNamesItsKey() {
        settings.pollPeriod = Duration.ofSeconds(61);
        assertThatIllegalArgumentException().isThrownBy(settings::validate).withMessageContaining("poll_period");
    }

    @Test
    void aKubeconfigThatIsMissingIsNotReplacedByAnother() {
        settings.kubeconfig = folder.resolve("absent").toString();
        assertRefused();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "{{",
                "apiVersion: v1\nkind: Config",
                "apiVersion: v1\nkind: Config\ncurrent-context: a\ncontexts: [{name: a, context: {cluster: absent}}]"
            })
    void aKubeconfigThatNamesNoClusterIsRefused(String text) throws IOException {
        settings.kubeconfig = Files.writeString(folder.resolve("config"), text).toString();
        assertRefused();
    }

    /** The constructor makes no request. */
    private void assertRefused() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> new Kubernetes(settings, Mode.OBSERVE).close())
                .withMessageStartingWith("kubernetes.kubeconfig: " + settings.kubeconfig);
    }
}
