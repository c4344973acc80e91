package io.gidwatch.hooks.kubernetes;

import static com.google.common.base.Preconditions.checkArgument;

import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The {@code kubernetes:} section of the configuration. docs/kubernetes.md describes each key. */
public final class KubernetesSettings {
    /** The path of a kubeconfig; null for the service account of the pod in which the server runs. */
    public @Nullable String kubeconfig;

    /** The kinds that may be restarted. Others are only reported. */
    public List<Kind> kinds = List.of(Kind.JOB);

    /** Whether a workload whose suspension Kueue controls may be restarted. */
    public boolean kueue = false;

    public Duration pollPeriod = Duration.ofSeconds(2);

    /** How long past its grace period an old pod holds up a restart. */
    public Duration stuckAfter = Duration.ofMinutes(2);

    public void validate() {
        checkArgument(
                kubeconfig == null || !kubeconfig.isBlank(), "kubernetes.kubeconfig must name a file, or be left out");
        checkRange("poll_period", pollPeriod, 60);
        checkRange("stuck_after", stuckAfter, 3600);
    }

    private static void checkRange(String key, Duration value, int mostSeconds) {
        checkArgument(
                value.compareTo(Duration.ofSeconds(1)) >= 0 && value.compareTo(Duration.ofSeconds(mostSeconds)) <= 0,
                "kubernetes.%s must be from 1s to %ss",
                key,
                mostSeconds);
    }
}
