package io.gidwatch.roce.check;

import org.jspecify.annotations.Nullable;

/**
 * A finding that belongs to no one port.
 *
 * @param host null if it is about all hosts, or the host has no name
 */
public record Remark(@Nullable String host, Finding finding) {}
