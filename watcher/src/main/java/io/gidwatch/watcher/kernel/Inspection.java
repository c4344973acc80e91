package io.gidwatch.watcher.kernel;

import io.gidwatch.schemas.OnCarrierLoss;
import io.gidwatch.watcher.profile.PortFacts;
import java.util.List;
import java.util.Map;

/**
 * How the node is configured.
 *
 * @param complete false if there may be physical ports that cannot be seen
 * @param onCarrierLoss by interface
 */
public record Inspection(List<PortFacts> ports, boolean complete, Map<String, OnCarrierLoss> onCarrierLoss) {}
