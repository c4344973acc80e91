package io.gidwatch.hooks.kubernetes;

import com.fasterxml.jackson.core.JsonPointer;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.format.DateTimeParseException;
import java.util.List;
import java.util.Optional;

/** What every Kubernetes object has in common, as JSON. */
final class Json {
    static final ObjectMapper MAPPER = new ObjectMapper();

    private Json() {}

    static ObjectNode object() {
        return MAPPER.createObjectNode();
    }

    /** The start of a patch that the API server applies only to this very object, unchanged since it was read. */
    static ObjectNode patchOf(String uid, String resourceVersion) {
        ObjectNode patch = object();
        patch.putObject("metadata").put("uid", uid).put("resourceVersion", resourceVersion);
        return patch;
    }

    static ObjectNode patchOf(JsonNode object) {
        return patchOf(
                object.at("/metadata/uid").asText(),
                object.at("/metadata/resourceVersion").asText());
    }

    static void put(ObjectNode object, String pointer, boolean value) {
        JsonPointer path = JsonPointer.compile(pointer);
        object.withObject(path.head()).put(path.last().getMatchingProperty(), value);
    }

    static Optional<Instant> time(JsonNode text) {
        try {
            return text.isTextual()
                    ? Optional.of(OffsetDateTime.parse(text.asText()).toInstant())
                    : Optional.empty();
        } catch (DateTimeParseException e) {
            return Optional.empty();
        }
    }

    /** The condition of this type, if it is true. */
    static Optional<JsonNode> condition(JsonNode object, String type) {
        return object.at("/status/conditions")
                .valueStream()
                .filter(condition -> condition.path("type").asText().equals(type)
                        && condition.path("status").asText().equals("True"))
                .findFirst();
    }

    /** Who, by the API server's own account, set the field at a pointer to the value that it has. */
    static List<String> managers(JsonNode object, String pointer) {
        return object.at("/metadata/managedFields")
                .valueStream()
                .filter(entry ->
                        !entry.path("fieldsV1").at(pointer.replace("/", "/f:")).isMissingNode())
                .map(entry -> entry.path("manager").asText())
                .toList();
    }

    /** Any value but "on" opts out, so that no spelling of "off" gets a job restarted. */
    static boolean optsOut(JsonNode object) {
        JsonNode value = object.at("/metadata/annotations").path("gidwatch.io/requeue");
        return !value.isMissingNode() && !value.asText().strip().equalsIgnoreCase("on");
    }
}
