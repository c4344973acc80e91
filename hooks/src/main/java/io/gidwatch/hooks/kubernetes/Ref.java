package io.gidwatch.hooks.kubernetes;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import org.jspecify.annotations.Nullable;

/** Names one object, and no later one of the same name. A node's namespace is empty. */
record Ref(String apiVersion, String kind, String namespace, String name, String uid) {
    /** The items of a list do not say what they are, so the resource does. */
    static Ref of(Resource resource, JsonNode object) {
        JsonNode metadata = object.path("metadata");
        return new Ref(
                resource.apiVersion(),
                resource.kind(),
                metadata.path("namespace").asText(),
                metadata.path("name").asText(),
                metadata.path("uid").asText());
    }

    static @Nullable Ref controllerOf(JsonNode object) {
        for (JsonNode owner : object.at("/metadata/ownerReferences")) {
            if (owner.path("controller").asBoolean()) {
                return new Ref(
                        owner.path("apiVersion").asText(),
                        owner.path("kind").asText(),
                        object.at("/metadata/namespace").asText(),
                        owner.path("name").asText(),
                        owner.path("uid").asText());
            }
        }
        return null;
    }

    boolean is(Resource resource) {
        return is(resource.apiVersion(), resource.kind());
    }

    boolean is(String someApiVersion, String someKind) {
        return apiVersion.equals(someApiVersion) && kind.equals(someKind);
    }

    /** As an owner reference, which has no namespace. */
    ObjectNode toJson() {
        return Json.object()
                .put("apiVersion", apiVersion)
                .put("kind", kind)
                .put("name", name)
                .put("uid", uid);
    }
}
