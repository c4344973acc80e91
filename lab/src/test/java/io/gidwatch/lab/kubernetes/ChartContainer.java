package io.gidwatch.lab.kubernetes;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.gidwatch.lab.kernel.Guest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * A simulated container of an installed chart. Its ConfigMaps and Secrets become files under a folder, and its
 * arguments go to this checkout's launcher. No image is involved, and no security context is applied.
 */
final class ChartContainer implements AutoCloseable {
    private final ControlPlane plane = ControlPlane.shared();
    private final Path root;
    private final JsonNode container;
    private final Map<String, String> replacements;
    private final StringBuilder mounted = new StringBuilder();
    private @Nullable Process process;

    /**
     * Mounts the files of a workload's one container.
     *
     * @param standIns the value of each field that its environment refers to, and of each address in its files
     */
    ChartContainer(String namespace, String workload, Path root, Map<String, String> standIns) throws IOException {
        this.root = root;
        JsonNode pod = get(namespace, workload).at("/spec/template/spec");
        container = pod.at("/containers/0");
        replacements = new HashMap<>(standIns);
        replacements.put("/secrets/", root + "/secrets/");
        for (JsonNode variable : container.path("env")) {
            String field = variable.at("/valueFrom/fieldRef/fieldPath").asText();
            replacements.put("$(" + variable.get("name").asText() + ")", standIns.getOrDefault(field, ""));
        }
        for (JsonNode mount : container.get("volumeMounts")) {
            for (JsonNode volume : pod.get("volumes")) {
                if (volume.get("name").equals(mount.get("name"))) {
                    mount(
                            namespace,
                            volume,
                            Path.of(root + mount.get("mountPath").asText()));
                }
            }
        }
    }

    private void mount(String namespace, JsonNode volume, Path folder) throws IOException {
        Files.createDirectories(folder);
        boolean secret = volume.has("secret");
        if (!secret && !volume.has("configMap")) {
            return;
        }
        String source = secret
                ? "secret/" + volume.at("/secret/secretName").asText()
                : "configmap/" + volume.at("/configMap/name").asText();
        for (Map.Entry<String, JsonNode> file :
                get(namespace, source).get("data").properties()) {
            String stored = file.getValue().asText();
            String text = secret ? new String(Base64.getDecoder().decode(stored), UTF_8) : stored;
            mounted.append(text);
            Files.writeString(folder.resolve(file.getKey()), replace(text));
        }
    }

    private JsonNode get(String namespace, String object) throws IOException {
        return new ObjectMapper().readTree(plane.kubectl("get", object, "--namespace=" + namespace, "--output=json"));
    }

    private String replace(String text) {
        String replaced = text;
        for (Map.Entry<String, String> one : replacements.entrySet()) {
            replaced = replaced.replace(one.getKey(), one.getValue());
        }
        return replaced;
    }

    /** The text of every file that the chart gives it. */
    String mounted() {
        return mounted.toString();
    }

    Path config() {
        return root.resolve("etc/gidwatch/gidwatch.yaml");
    }

    Path data() {
        return root.resolve("var/lib/gidwatch");
    }

    void start(String... options) throws IOException {
        List<String> line =
                new ArrayList<>(List.of(Guest.ROOT.resolve("gidwatch").toString()));
        container.get("args").forEach(argument -> line.add(replace(argument.asText())));
        line.addAll(List.of("--config=" + config(), "--data=" + data()));
        line.addAll(List.of(options));
        ProcessBuilder builder = new ProcessBuilder(line)
                .redirectErrorStream(true)
                .redirectOutput(root.resolve("log").toFile());
        builder.environment().put("JAVA_OPTS", "-XX:TieredStopAtLevel=1"); // It starts sooner.
        process = builder.start();
    }

    String output() throws IOException {
        return Files.readString(root.resolve("log"));
    }

    @Override
    public void close() {
        if (process != null) {
            process.destroyForcibly().onExit().orTimeout(1, TimeUnit.MINUTES).join();
        }
    }
}
