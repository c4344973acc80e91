package io.gidwatch.hooks.kubernetes;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;

/** Label selectors, as objects carry them. */
final class Selectors {
    private Selectors() {}

    /** An absent selector matches nothing, and an empty one everything. So does an operator that is not known. */
    static boolean matches(JsonNode selector, JsonNode labels) {
        return selector.isObject()
                && selector.path("matchLabels")
                        .propertyStream()
                        .allMatch(label -> label.getValue().equals(labels.path(label.getKey())))
                && selector.path("matchExpressions").valueStream().allMatch(expression -> holds(expression, labels));
    }

    /** A query for all that the selector matches. It leaves out the expressions, and so may find more. */
    static String narrowing(JsonNode selector) {
        return selector.path("matchLabels")
                .propertyStream()
                .map(label -> label.getKey() + "=" + label.getValue().asText())
                .collect(joining(","));
    }

    private static boolean holds(JsonNode expression, JsonNode labels) {
        JsonNode value = labels.path(expression.path("key").asText());
        boolean listed = expression.path("values").valueStream().anyMatch(value::equals);
        return switch (expression.path("operator").asText()) {
            case "In" -> listed;
            case "NotIn" -> !listed;
            case "Exists" -> !value.isMissingNode();
            case "DoesNotExist" -> value.isMissingNode();
            default -> true;
        };
    }
}
