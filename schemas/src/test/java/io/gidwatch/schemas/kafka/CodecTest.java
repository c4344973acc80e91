package io.gidwatch.schemas.kafka;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.management.ThreadMXBean;
import io.gidwatch.schemas.Command;
import io.gidwatch.schemas.CommandKind;
import io.gidwatch.schemas.state.JobRequeues;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import org.apache.avro.Schema;
import org.apache.avro.SchemaBuilder;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.generic.GenericRecordBuilder;
import org.apache.avro.message.BinaryMessageEncoder;
import org.apache.avro.message.SchemaStore;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.AuthenticationException;
import org.apache.kafka.common.errors.SerializationException;
import org.apache.kafka.common.errors.TimeoutException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CodecTest {
    private static final Command PAUSE = Command.newBuilder()
            .setId("1")
            .setCluster("c")
            .setKind(CommandKind.PAUSE)
            .setNodes(List.of("n1"))
            .setBy("root@head")
            .setAt(Instant.EPOCH)
            .build();

    private final SchemaStore.Cache published = new SchemaStore.Cache();
    private final Codec<Command> codec = new Codec<>(Command.getClassSchema(), published);

    @Test
    void writesAndReadsWhatAvrosOwnEncoderDoes() throws IOException {
        assertThat(Codec.encode(PAUSE)).isEqualTo(PAUSE.toByteBuffer().array());
        assertThat(codec.decode(Codec.encode(PAUSE))).isEqualTo(PAUSE);
    }

    @Test
    void readsALaterReleasesRecordOnceItsSchemaIsPublished() throws IOException {
        Schema kinds =
                SchemaBuilder.enumeration("io.gidwatch.schemas.CommandKind").symbols("UNKNOWN", "REBOOT");
        Schema later = SchemaBuilder.record("io.gidwatch.schemas.Command")
                .fields()
                .requiredString("id")
                .requiredString("cluster")
                .name("kind")
                .type(kinds)
                .noDefault()
                .requiredString("by")
                .requiredLong("at")
                .requiredInt("added")
                .endRecord();
        byte[] bytes = new BinaryMessageEncoder<GenericRecord>(GenericData.get(), later)
                .encode(new GenericRecordBuilder(later)
                        .set("id", "2")
                        .set("cluster", "c")
                        .set("kind", new GenericData.EnumSymbol(kinds, "REBOOT"))
                        .set("by", "x")
                        .set("at", 0L)
                        .set("added", 1)
                        .build())
                .array();

        assertThatThrownBy(() -> codec.decode(bytes)).isInstanceOf(SerializationException.class);
        published.addSchema(later);
        assertThat(codec.decode(bytes))
                .extracting(Command::getId, Command::getKind)
                .containsExactly("2", CommandKind.UNKNOWN);
    }

    @Test
    void anotherTopicsRecordIsRefused() {
        published.addSchema(Command.getClassSchema());
        Codec<JobRequeues> other = new Codec<>(JobRequeues.getClassSchema(), published);
        assertThatThrownBy(() -> other.decode(Codec.encode(PAUSE))).isInstanceOf(SerializationException.class);
    }

    @Test
    void failureToLookASchemaUpIsNotBlamedOnTheRecord() {
        for (KafkaException failure : List.of(new TimeoutException("down"), new AuthenticationException("refused"))) {
            Codec<JobRequeues> cutOff = new Codec<>(JobRequeues.getClassSchema(), fingerprint -> {
                throw failure;
            });

            assertThatThrownBy(() -> cutOff.decode(Codec.encode(PAUSE))).isSameAs(failure);
        }
    }

    @Test
    void everyTruncationIsRefused() {
        byte[] whole = Codec.encode(PAUSE);
        for (int length = 0; length < whole.length; length++) {
            byte[] part = Arrays.copyOf(whole, length);
            assertThatThrownBy(() -> codec.decode(part)).isInstanceOf(SerializationException.class);
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {10, 15})
    void lengthThatClaimsGigabytesIsRefusedWithoutAllocatingThem(int offset) {
        byte[] bytes = Codec.encode(PAUSE);
        System.arraycopy(new byte[] {(byte) 0x80, (byte) 0x80, (byte) 0x80, (byte) 0x80, 0x0f}, 0, bytes, offset, 5);
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        long before = threads.getCurrentThreadAllocatedBytes();
        assertThatThrownBy(() -> codec.decode(bytes)).isInstanceOf(SerializationException.class);
        assertThat(threads.getCurrentThreadAllocatedBytes() - before).isLessThan(100 << 20);
    }
}
