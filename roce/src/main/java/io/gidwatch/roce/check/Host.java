package io.gidwatch.roce.check;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A node or a pod, and the ports that it shows.
 *
 * @param name null when a dump of one host does not name it
 */
public record Host(@Nullable String name, List<Port> ports) {}
