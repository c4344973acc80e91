package io.gidwatch.watcher.node;

/**
 * The answer to {@code gidwatch accept}.
 *
 * @param text what changed, or why it was refused and what to do
 */
public record Acceptance(boolean accepted, String text) {}
