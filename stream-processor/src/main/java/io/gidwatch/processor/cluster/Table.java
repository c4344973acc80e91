package io.gidwatch.processor.cluster;

import io.gidwatch.schemas.kafka.Codec;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.apache.avro.Schema;
import org.apache.avro.specific.SpecificRecord;
import org.apache.kafka.common.errors.SerializationException;
import org.jspecify.annotations.Nullable;

/** Records of one type, held in memory and written through to {@link Storage}. Whoever changes one puts it again. */
final class Table<V extends SpecificRecord> {
    private final Storage storage;
    private final String prefix;
    private final Map<String, V> values = new HashMap<>();
    private final Map<String, byte[]> written = new HashMap<>();

    Table(Storage storage, Schema schema) {
        this.storage = storage;
        this.prefix = schema.getName() + "/";
        storage.contents().forEach((key, bytes) -> {
            if (key.startsWith(prefix)) {
                written.put(key.substring(prefix.length()), bytes);
            }
        });
        if (!written.isEmpty()) {
            Codec<V> codec = new Codec<>(schema, storage.schemas());
            written.forEach((key, bytes) -> values.put(key, restore(codec, key, bytes)));
        }
    }

    /** To skip a record could end a pause or free a budget, so a person must choose that. */
    private V restore(Codec<V> codec, String key, byte[] bytes) {
        try {
            return codec.decode(bytes);
        } catch (SerializationException e) {
            throw new IllegalStateException(
                    ("Its changelog's record with the key %s%s is %s. To go on without it, write"
                                    + " that key with no value to the same partition.")
                            .formatted(prefix, key, e.getMessage()));
        }
    }

    @Nullable
    V get(String key) {
        return values.get(key);
    }

    Collection<V> values() {
        return Collections.unmodifiableCollection(values.values());
    }

    void put(String key, V value) {
        values.put(key, value);
        byte[] bytes = Codec.encode(value);
        if (!Arrays.equals(written.put(key, bytes), bytes)) {
            storage.write().accept(prefix + key, bytes);
        }
    }

    void remove(String key) {
        values.remove(key);
        written.remove(key);
        storage.write().accept(prefix + key, null);
    }

    /** Removes the records that match, and returns them. */
    List<V> removeIf(Predicate<V> obsolete) {
        Map<String, V> gone = new HashMap<>(values);
        gone.values().removeIf(obsolete.negate());
        gone.keySet().forEach(this::remove);
        return List.copyOf(gone.values());
    }
}
