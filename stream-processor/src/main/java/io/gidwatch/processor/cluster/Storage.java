package io.gidwatch.processor.cluster;

import java.util.Map;
import java.util.function.BiConsumer;
import org.apache.avro.message.SchemaStore;
import org.jspecify.annotations.Nullable;

/**
 * Where a stage keeps what must survive a restart. Writes are atomic with the records that the stage sends.
 *
 * @param contents what was there at the start
 * @param write stores a value, or with null removes it
 * @param schemas the schemas of earlier releases
 */
public record Storage(Map<String, byte[]> contents, BiConsumer<String, byte @Nullable []> write, SchemaStore schemas) {}
