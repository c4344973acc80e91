package io.gidwatch.schemas.kafka;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.avro.Schema;
import org.apache.avro.message.BinaryMessageDecoder;
import org.apache.avro.message.BinaryMessageEncoder;
import org.apache.avro.message.SchemaStore;
import org.apache.avro.specific.SpecificData;
import org.apache.avro.specific.SpecificRecord;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.errors.SerializationException;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;

/**
 * Avro's single-object encoding. Each record starts with the fingerprint of the schema that wrote it, which is its
 * format version. Thread-safe.
 */
public final class Codec<T extends SpecificRecord> {
    private static final Map<Class<?>, BinaryMessageEncoder<SpecificRecord>> ENCODERS = new ConcurrentHashMap<>();

    private final Schema schema;
    private final BinaryMessageDecoder<T> decoder;

    /** Reads records into {@code schema}, written with it or with any schema that {@code writers} knows. */
    public Codec(Schema schema, SchemaStore writers) {
        this.schema = schema;
        // Avro resolves any two records against each other, so another topic's record could pass for ours.
        this.decoder = new BinaryMessageDecoder<>(SpecificData.getForSchema(schema), schema, fingerprint -> {
            Schema writer = writers.findByFingerprint(fingerprint);
            return writer != null && writer.getFullName().equals(schema.getFullName()) ? writer : null;
        });
    }

    public static byte[] encode(SpecificRecord value) {
        try {
            return ENCODERS.computeIfAbsent(value.getClass(), type -> encoder(value.getSchema()))
                    .encode(value)
                    .array();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static BinaryMessageEncoder<SpecificRecord> encoder(Schema schema) {
        return new BinaryMessageEncoder<>(SpecificData.getForSchema(schema), schema);
    }

    /**
     * Reads one record.
     *
     * @throws SerializationException if the bytes are not such a record
     */
    public T decode(byte[] bytes) {
        try {
            return decoder.decode(bytes);
        } catch (RetriableException e) {
            throw e; // The schemas topic was out of reach, which says nothing about this record.
        } catch (IOException | RuntimeException e) {
            throw new SerializationException("not a readable " + schema.getName() + ": " + e, e);
        }
    }

    public Serde<T> serde() {
        return Serdes.serdeFrom(
                (topic, value) -> value == null ? null : encode(value),
                (topic, bytes) -> bytes == null ? null : decode(bytes));
    }
}
