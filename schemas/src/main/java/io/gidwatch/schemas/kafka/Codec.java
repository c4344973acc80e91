package io.gidwatch.schemas.kafka;

import static com.google.common.base.Preconditions.checkArgument;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.avro.Schema;
import org.apache.avro.SchemaNormalization;
import org.apache.avro.io.BinaryEncoder;
import org.apache.avro.io.DatumReader;
import org.apache.avro.io.DatumWriter;
import org.apache.avro.io.DecoderFactory;
import org.apache.avro.io.EncoderFactory;
import org.apache.avro.message.SchemaStore;
import org.apache.avro.specific.SpecificData;
import org.apache.avro.specific.SpecificDatumReader;
import org.apache.avro.specific.SpecificDatumWriter;
import org.apache.avro.specific.SpecificRecord;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.SerializationException;

/**
 * Avro's single-object encoding. Each record starts with the fingerprint of the schema that wrote it, which is its
 * format version. Thread-safe.
 */
public final class Codec<T extends SpecificRecord> {
    private record Writer(long fingerprint, DatumWriter<SpecificRecord> body) {
        Writer(Schema schema) {
            this(
                    SchemaNormalization.parsingFingerprint64(schema),
                    new SpecificDatumWriter<>(schema, withGeneratedCoders(schema)));
        }

        /** They are several times faster than walking the schema. Readers do without, and so keep Avro's limits. */
        private static SpecificData withGeneratedCoders(Schema schema) {
            SpecificData data = new SpecificData();
            SpecificData.getForSchema(schema).getConversions().forEach(data::addLogicalTypeConversion);
            data.setCustomCoders(true);
            return data;
        }
    }

    private static final Map<Class<?>, Writer> WRITERS = new ConcurrentHashMap<>();

    private static final short MARKER = (short) 0x01C3;

    private final Schema schema;
    private final long ownFingerprint;
    private final SchemaStore writers;
    private final Map<Long, DatumReader<T>> readers = new ConcurrentHashMap<>();

    /** Reads records into {@code schema}, written with it or with any schema that {@code writers} knows. */
    public Codec(Schema schema, SchemaStore writers) {
        this.schema = schema;
        this.ownFingerprint = SchemaNormalization.parsingFingerprint64(schema);
        this.writers = writers;
    }

    public static byte[] encode(SpecificRecord value) {
        Writer writer = WRITERS.computeIfAbsent(value.getClass(), type -> new Writer(value.getSchema()));
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try {
            // BinaryMessageEncoder has no buffer, and the processor encodes an incident at every review.
            BinaryEncoder encoder = EncoderFactory.get().binaryEncoder(bytes, null);
            encoder.writeFixed(ByteBuffer.allocate(10)
                    .order(ByteOrder.LITTLE_ENDIAN)
                    .putShort(MARKER)
                    .putLong(writer.fingerprint())
                    .array());
            writer.body().write(value, encoder);
            encoder.flush();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return bytes.toByteArray();
    }

    /**
     * Reads one record.
     *
     * @throws SerializationException if the bytes are not such a record
     */
    public T decode(byte[] bytes) {
        try {
            // BinaryMessageDecoder reads a stream, and so allocates whatever length a corrupt record claims.
            ByteBuffer header = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
            checkArgument(header.getShort() == MARKER, "it does not start with Avro's marker");
            return readers.computeIfAbsent(header.getLong(), this::reader)
                    .read(null, DecoderFactory.get().binaryDecoder(bytes, header.position(), header.remaining(), null));
        } catch (KafkaException e) {
            throw e; // The schemas topic could not be read, which says nothing about this record.
        } catch (IOException | RuntimeException e) {
            throw new SerializationException("not a readable " + schema.getName() + ": " + e, e);
        }
    }

    private DatumReader<T> reader(long fingerprint) {
        Schema writer = fingerprint == ownFingerprint ? schema : writers.findByFingerprint(fingerprint);
        checkArgument(writer != null, "its schema is not published. Upgrade servers before nodes");
        // Avro resolves any two records against each other, so another topic's record could pass for ours.
        checkArgument(writer.getFullName().equals(schema.getFullName()), "it is a %s", writer.getName());
        return new SpecificDatumReader<>(writer, schema, SpecificData.getForSchema(schema));
    }
}
