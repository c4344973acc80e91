package io.gidwatch.hooks.kubernetes;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.json.JsonMapper;
import java.time.Instant;

/** Objects for tests, in JSON without its noise. */
final class Manifests {
    private static final JsonMapper LENIENT = JsonMapper.builder()
            .enable(JsonReadFeature.ALLOW_SINGLE_QUOTES, JsonReadFeature.ALLOW_UNQUOTED_FIELD_NAMES)
            .build();

    private Manifests() {}

    /** The first object, with each later one merged into it. */
    static JsonNode json(String first, String... changes) {
        try {
            JsonNode object = LENIENT.readTree(first);
            for (String change : changes) {
                object = LENIENT.readerForUpdating(object).readValue(change);
            }
            return object;
        } catch (JsonProcessingException e) {
            throw new IllegalArgumentException(e);
        }
    }

    static Instant at(int second) {
        return Instant.parse("2030-01-01T00:00:00Z").plusSeconds(second);
    }
}
