package io.gidwatch.watcher.spool;

/** A numbered event, encoded as Kafka gets it. The spool never looks inside, so any release can send it. */
@SuppressWarnings("ArrayRecordComponent") // Entries are passed on, never compared.
public record Entry(long sequence, byte[] value) {}
