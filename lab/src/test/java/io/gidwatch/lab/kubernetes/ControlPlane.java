package io.gidwatch.lab.kubernetes;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Suppliers;
import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import io.gidwatch.lab.kernel.Guest;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/**
 * A running {@code lab/kubernetes}: a real API server, controller manager and scheduler, with no kubelet. Every test of
 * a JVM shares one, which ends with the JVM, so a test removes the nodes and releases that it adds.
 */
public final class ControlPlane {
    public static final Path CHART = Guest.ROOT.resolve("deploy/helm/gidwatch");

    /** The chart insists on images, though nothing here pulls one. */
    static final String IMAGES = "--set=server.image=images.invalid/server,watcher.image=images.invalid/node";

    private static final Supplier<ControlPlane> SHARED = Suppliers.memoize(() -> unchecked(ControlPlane::new));
    private static final String NODE = """
            apiVersion: v1
            kind: Node
            metadata:
              name: "%1$s"
              labels: {kubernetes.io/hostname: "%1$s", kubernetes.io/os: linux}
            status:
              capacity: &room {cpu: "16", memory: 64Gi, pods: "110", nvidia.com/gpu: "8"}
              allocatable: *room
              conditions: [{type: Ready, status: "True", reason: Simulated}]
            """;

    private final Path folder = Files.createTempDirectory("gidwatch-kubernetes");
    private final Process script;

    /** How a command ended, and what it wrote to standard output and to standard error. */
    public record Result(int status, String output, String errors) {
        String successfulOutput() {
            assertThat(status)
                    .as("the status of a command that said: %s", errors)
                    .isZero();
            return output;
        }
    }

    private ControlPlane() throws IOException {
        script = new ProcessBuilder(Guest.ROOT.resolve("lab/kubernetes").toString(), "run", folder.toString())
                .redirectError(folder.resolve("errors").toFile())
                .start();
        awaitReady();
        Runtime.getRuntime().addShutdownHook(new Thread(() -> unchecked(this::end)));
    }

    /** Starts it, unless an earlier test has. */
    public static ControlPlane shared() {
        return SHARED.get();
    }

    public Path adminKubeconfig() {
        return folder.resolve("admin.kubeconfig");
    }

    /** Runs kubectl as the administrator. It must succeed, and its output is returned. */
    public String kubectl(String... arguments) {
        return tryKubectl(arguments).successfulOutput();
    }

    public Result tryKubectl(String... arguments) {
        return unchecked(() -> run("kubectl", arguments));
    }

    /** Runs helm as the administrator. It must succeed, and its output is returned. */
    public String helm(String... arguments) {
        return tryHelm(arguments).successfulOutput();
    }

    public Result tryHelm(String... arguments) {
        return unchecked(() -> run("helm", arguments));
    }

    /** Creates or updates the objects that some YAML describes. */
    public void apply(String yaml) {
        kubectl("apply", "--filename=" + file(yaml));
    }

    /** Adds a simulated node that is Ready, with 16 CPUs and 8 {@code nvidia.com/gpu}. */
    public void addNode(String name) {
        kubectl("create", "--filename=" + file(NODE.formatted(name)));
        // Admission gives every new node a not-ready taint, and the controller that would lift it does not run.
        kubectl("patch", "node", name, "--type=merge", "--patch={\"spec\":{\"taints\":null}}");
    }

    /** Kills the API server, and after {@code meanwhile} returns when a new one is ready at the same address. */
    public void restartApiServer(Runnable meanwhile) {
        request("stop");
        try {
            meanwhile.run();
        } finally {
            request("start");
        }
    }

    private void request(String what) {
        unchecked(() -> {
            script.getOutputStream().write((what + "\n").getBytes(UTF_8));
            script.getOutputStream().flush();
            return awaitReady();
        });
    }

    /**
     * Installs or upgrades the chart as the release "gidwatch", with options such as {@code --set=config.mode=act}.
     *
     * @return a kubeconfig with the rights of the server's service account
     */
    public Path installChart(String namespace, String... options) {
        List<String> line = new ArrayList<>(List.of("upgrade", "--install", "gidwatch", CHART.toString()));
        line.addAll(List.of("--namespace=" + namespace, "--create-namespace", IMAGES));
        line.addAll(List.of(options));
        helm(line.toArray(String[]::new));
        return kubeconfigOf(namespace, "gidwatch-server");
    }

    Path kubeconfigOf(String namespace, String serviceAccount) {
        String token = kubectl("create", "token", serviceAccount, "--namespace=" + namespace, "--duration=24h");
        return file(unchecked(() -> Files.readString(adminKubeconfig())).replaceFirst("token: .*", "token: " + token));
    }

    public void uninstallChart(String namespace) {
        helm("uninstall", "gidwatch", "--namespace=" + namespace, "--ignore-not-found");
    }

    /** A new file with this text, which lasts as long as the control plane. */
    public Path file(String text) {
        return unchecked(() -> Files.writeString(Files.createTempFile(folder, "file", ".yaml"), text));
    }

    private Result run(String program, String... arguments) throws IOException {
        List<String> line = new ArrayList<>(List.of(arguments));
        line.add(0, folder.resolve("bin").resolve(program).toString());
        Path output = file("");
        Path errors = file("");
        Process process = new ProcessBuilder(line)
                .redirectOutput(output.toFile())
                .redirectError(errors.toFile())
                .start();
        try {
            process.getOutputStream().close();
            int status = process.onExit().orTimeout(2, TimeUnit.MINUTES).join().exitValue();
            return new Result(status, Files.readString(output).strip(), Files.readString(errors));
        } finally {
            process.destroyForcibly();
        }
    }

    private ControlPlane awaitReady() throws IOException {
        if (!"ready".equals(script.inputReader(UTF_8).readLine())) {
            throw new AssertionError("Kubernetes did not start: " + Files.readString(folder.resolve("errors")));
        }
        return this;
    }

    private ControlPlane end() throws IOException {
        script.getOutputStream().close();
        script.onExit().orTimeout(1, TimeUnit.MINUTES).join();
        MoreFiles.deleteRecursively(folder, RecursiveDeleteOption.ALLOW_INSECURE);
        return this;
    }

    private interface Step<T> {
        T run() throws IOException;
    }

    private static <T> T unchecked(Step<T> step) {
        try {
            return step.run();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
