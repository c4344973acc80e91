package io.gidwatch.processor.policy;

import io.gidwatch.schemas.hosts.HostList;
import java.util.List;

/** The {@code act:} section of the configuration: limits on {@code mode: act}. Outside them gidwatch only observes. */
public final class Scope {
    /** Host lists, such as {@code gpu[001-016]}. None means every node. */
    public List<String> nodes = List.of();

    /** None means every partition. */
    public List<String> partitions = List.of();

    public boolean drainOnly = false;

    public void validate() {
        try {
            nodes.forEach(HostList::expand);
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException("act.nodes: " + e.getMessage(), e);
        }
    }
}
