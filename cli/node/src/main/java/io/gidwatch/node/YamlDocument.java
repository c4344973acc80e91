package io.gidwatch.node;

import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLFactory;
import com.fasterxml.jackson.dataformat.yaml.YAMLParser;
import com.google.common.base.CharMatcher;
import java.io.IOException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.yaml.snakeyaml.error.MarkedYAMLException;

/**
 * A YAML file as a tree that remembers its lines. Every scalar stays the text that was typed, so that the setting's
 * type and not YAML decides what {@code no} or {@code 010} means. A key with nothing after it is an empty section.
 * No error quotes a value, since it may be a password.
 */
final class YamlDocument {
    private static final int DEEPEST = 32;
    private static final YAMLFactory YAML = new YAMLFactory().enable(YAMLParser.Feature.EMPTY_STRING_AS_NULL);

    private static final CharMatcher ODD_SPACE = CharMatcher.anyOf("\u00A0\u202F\u200B\u3000");
    private static final String RETYPE =
            "this holds a no-break or invisible space, as text copied from a web page can. Type it again.";

    private final String file;
    private final Map<String, Integer> lines = new HashMap<>();
    private final Set<String> blanks = new HashSet<>();
    private final JsonNode root;

    YamlDocument(String file, String text) {
        this.file = file;
        try (YAMLParser parser = YAML.createParser(text)) {
            root = parser.nextToken() == null ? JsonNodeFactory.instance.objectNode() : read(parser, "", 0);
            while (parser.nextToken() != null) {
                if (!isBlank(parser)) {
                    throw error(line(parser), "a second YAML document starts here. Remove the --- before it.");
                }
            }
        } catch (IOException e) {
            throw syntaxError(e, text);
        }
    }

    JsonNode root() {
        return root;
    }

    /** The dotted name of a key within a section; the file's top is the section "". */
    static String child(String section, String key) {
        return section.isEmpty() ? key : section + "." + key;
    }

    boolean isBlank(String key) {
        return blanks.contains(key);
    }

    /** An error at the key's line, or of the whole file if the key is not in it. */
    BadInputException error(String key, String problem) {
        Integer line = lines.get(key);
        return line == null ? new BadInputException(file + ": " + problem) : error(line, problem);
    }

    private BadInputException error(int line, String problem) {
        return new BadInputException(file + ", line " + line + ": " + problem);
    }

    private JsonNode read(YAMLParser parser, String key, int depth) throws IOException {
        lines.putIfAbsent(key, line(parser));
        String subject = key.isEmpty() ? "the file" : key;
        if (depth > DEEPEST) {
            throw error(key, "this is nested more than " + DEEPEST + " deep");
        }
        if (parser.isCurrentAlias() || parser.getTypeId() != null) {
            throw error(key, subject + " starts with * or !. Put it in quotes: aliases and tags are not read.");
        }
        if (isBlank(parser)) {
            blanks.add(key);
            return JsonNodeFactory.instance.objectNode();
        }
        return switch (parser.currentToken()) {
            case START_OBJECT -> readSection(parser, key, depth);
            case START_ARRAY -> readList(parser, key, depth);
            case VALUE_NULL -> throw error(key, subject + " is null. Give it a value, or remove it for the default.");
            default -> TextNode.valueOf(text(parser));
        };
    }

    private JsonNode readSection(YAMLParser parser, String section, int depth) throws IOException {
        ObjectNode entries = JsonNodeFactory.instance.objectNode();
        Map<String, Integer> seen = new HashMap<>();
        while (parser.nextToken() == JsonToken.FIELD_NAME) {
            String name = text(parser);
            String key = child(section, name);
            Integer first = seen.putIfAbsent(Binding.word(name), line(parser));
            if (first != null) {
                throw error(line(parser), key + " is already set on line " + first + ". Keep one of the two.");
            }
            lines.put(key, line(parser));
            parser.nextToken();
            entries.set(name, read(parser, key, depth + 1));
        }
        return entries;
    }

    private JsonNode readList(YAMLParser parser, String key, int depth) throws IOException {
        ArrayNode items = JsonNodeFactory.instance.arrayNode();
        while (parser.nextToken() != JsonToken.END_ARRAY) {
            items.add(read(parser, key + "[" + items.size() + "]", depth + 1));
        }
        return items;
    }

    private String text(YAMLParser parser) throws IOException {
        if (ODD_SPACE.matchesAnyOf(parser.getText())) {
            throw error(line(parser), RETYPE);
        }
        return parser.getText();
    }

    private static boolean isBlank(YAMLParser parser) throws IOException {
        return parser.currentToken() == JsonToken.VALUE_NULL && parser.getText().isEmpty();
    }

    private static int line(YAMLParser parser) {
        return parser.currentTokenLocation().getLineNr();
    }

    private BadInputException syntaxError(IOException failure, String text) {
        if (!(failure.getCause() instanceof MarkedYAMLException syntax)) {
            return new BadInputException(file + ": this is not a YAML file of keys and values");
        }
        // A missing colon or closing quote is noticed only later, so the line to mend is where the token began.
        boolean unfinished = String.valueOf(syntax.getContext()).startsWith("while scanning a");
        int line = (unfinished ? syntax.getContextMark() : syntax.getProblemMark()).getLine();
        return error(line + 1, advice(text.lines().skip(line).findFirst().orElse("")));
    }

    private static String advice(String line) {
        if (line.contains("\t")) {
            return "YAML allows no tab here. Use spaces.";
        } else if (ODD_SPACE.matchesAnyOf(line)) {
            return RETYPE;
        } else if (line.startsWith("```")) {
            return "this is a Markdown fence, not YAML. Remove the line.";
        }
        return "this is not valid YAML. Check the indentation, the space after each key's colon, and that quotes and"
                + " brackets are closed.";
    }
}
