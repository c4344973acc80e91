package io.gidwatch.feed.api;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import com.google.common.io.Resources;
import io.gidwatch.schemas.kafka.Topic;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.apache.avro.Schema;

/** The API's OpenAPI document: openapi.yaml, and the Avro records described from their own schemas. */
final class Contract {
    private final ObjectNode document;

    Contract() {
        try {
            document = (ObjectNode) new YAMLMapper()
                    .readTree(Resources.toByteArray(Resources.getResource(Contract.class, "openapi.yaml")));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        Topic.ALL.forEach(topic -> describe(topic.schema()));
    }

    Set<String> queryParameters(String path) {
        return document.required("paths")
                .required(path)
                .at("/get/parameters")
                .valueStream()
                .map(one ->
                        one.has("$ref") ? document.at(one.get("$ref").asText().substring(1)) : one)
                .filter(one -> one.get("in").asText().equals("query"))
                .map(one -> one.get("name").asText())
                .collect(Collectors.toCollection(TreeSet::new));
    }

    private ObjectNode describe(Schema schema) {
        ObjectNode json = document.objectNode();
        switch (schema.getType()) {
            case RECORD, ENUM -> {
                ObjectNode named = document.withObject("/components/schemas");
                if (!named.has(schema.getName())) {
                    define(schema, named.putObject(schema.getName()));
                }
                json.put("$ref", "#/components/schemas/" + schema.getName());
            }
            case UNION ->
                schema.getTypes().forEach(one -> json.withArray("anyOf").add(describe(one)));
            case ARRAY -> json.put("type", "array").set("items", describe(schema.getElementType()));
            case MAP -> json.put("type", "object").set("additionalProperties", describe(schema.getValueType()));
            case INT, LONG -> {
                if (schema.getLogicalType() == null) {
                    json.put("type", "integer");
                } else {
                    json.put("type", "string").put("format", "date-time");
                }
            }
            case FLOAT, DOUBLE -> json.put("type", "number");
            case STRING, BYTES, FIXED -> json.put("type", "string");
            case BOOLEAN, NULL -> json.put("type", schema.getName());
        }
        return json;
    }

    private void define(Schema schema, ObjectNode json) {
        json.put("description", schema.getDoc());
        if (schema.getType() == Schema.Type.ENUM) {
            schema.getEnumSymbols().forEach(json.put("type", "string").withArray("enum")::add);
            return;
        }
        json.put("type", "object");
        for (Schema.Field field : schema.getFields()) {
            JsonNode described = describe(field.schema()).put("description", field.doc());
            json.withObject("properties").set(field.name(), described);
            json.withArray("required").add(field.name());
        }
    }

    /** As JSON. */
    @Override
    public String toString() {
        return document.toPrettyString();
    }
}
