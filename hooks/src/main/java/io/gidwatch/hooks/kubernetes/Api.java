package io.gidwatch.hooks.kubernetes;

import static com.google.common.base.Preconditions.checkArgument;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.base.Ascii;
import com.google.common.base.Throwables;
import com.google.common.net.UrlEscapers;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import io.fabric8.kubernetes.client.dsl.base.ResourceDefinitionContext;
import io.fabric8.kubernetes.client.http.HttpRequest;
import io.fabric8.kubernetes.client.http.HttpResponse;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import io.fabric8.kubernetes.client.jdkhttp.JdkHttpClientFactory;
import io.gidwatch.hooks.scheduler.SchedulerException;
import java.io.File;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/** The API server itself, with no cache. Each request is made once, and each failure is put in an operator's words. */
final class Api implements AutoCloseable {
    /** The name under which the API server notes the fields that gidwatch has set. */
    static final String MANAGER = "gidwatch";

    private static final String AS_MANAGER = "?fieldManager=" + MANAGER;
    private static final int TIMEOUT_SECONDS = 10;
    private static final long PAGE = 500;

    private record Reply(int code, JsonNode body) {
        /** Whether the object is no longer as it was read: gone, changed, or already there. */
        boolean isOutdated() {
            return code == 404 || code == 409;
        }

        JsonNode orThrow(String verb, String what) throws SchedulerException {
            if (code / 100 != 2) {
                throw failure(code, verb, what, body.path("message").asText());
            }
            return body;
        }
    }

    private final KubernetesClient client;
    private final String server;

    /** Makes no request. Throws {@link IllegalArgumentException} if the settings name no cluster. */
    Api(KubernetesSettings settings) {
        Config config = config(settings.kubeconfig);
        config.setRequestRetryBackoffLimit(0);
        config.setWatchReconnectInterval(200); // It doubles, up to 32 times this.
        try {
            client = new KubernetesClientBuilder()
                    .withConfig(config)
                    .withHttpClientFactory(new JdkHttpClientFactory())
                    .build();
        } catch (RuntimeException e) {
            throw new IllegalArgumentException("kubernetes: the credentials cannot be used: " + cause(e), e);
        }
        server = config.getMasterUrl().replaceFirst("/$", "");
    }

    /** The user's own kubeconfig is never a default, since its current context could be any cluster. */
    private static Config config(@Nullable String kubeconfig) {
        if (kubeconfig == null) {
            checkArgument(
                    System.getenv("KUBERNETES_SERVICE_HOST") != null,
                    "kubernetes.kubeconfig must be set, since this server does not run in a pod");
            return Config.autoConfigure(null);
        }
        File file = new File(kubeconfig);
        checkArgument(file.isFile() && file.canRead(), "kubernetes.kubeconfig: %s cannot be read", file);
        Config config;
        try {
            config = Config.fromKubeconfig(file);
        } catch (RuntimeException e) {
            // The parser's message would quote the file, tokens and all.
            throw new IllegalArgumentException("kubernetes.kubeconfig: " + file + " is not a kubeconfig", e);
        }
        // Where the file names no server, the client puts in the address that pods use.
        checkArgument(
                config.getCurrentContext() != null
                        && !config.getMasterUrl().equals(Config.empty().getMasterUrl()),
                "kubernetes.kubeconfig: %s has no current-context that names a cluster's own address",
                file);
        return config;
    }

    Optional<JsonNode> get(Resource resource, String namespace, String name) throws SchedulerException {
        // No object has such a name, and the API server would read it as a path to something else.
        if (name.contains("/") || name.matches("\\.{0,2}")) {
            return Optional.empty();
        }
        Reply reply = send("GET", path(resource, namespace) + "/" + segment(name), "", null);
        return reply.code() == 404 ? Optional.empty() : Optional.of(reply.orThrow("get", resource.title()));
    }

    List<JsonNode> list(Resource resource, String namespace, String labelSelector) throws SchedulerException {
        List<JsonNode> items = new ArrayList<>();
        String first = path(resource, namespace) + "?limit=" + PAGE + "&labelSelector=" + query(labelSelector);
        String next = "";
        do {
            JsonNode page =
                    send("GET", first + "&continue=" + query(next), "", null).orThrow("list", resource.title());
            page.path("items").forEach(items::add);
            next = page.at("/metadata/continue").asText();
        } while (!next.isEmpty());
        return items;
    }

    /** Returns if the API server answers, and accepts the credentials. */
    void ping() throws SchedulerException {
        Reply reply = send("GET", "/api", "", null);
        // Every account may read this, but a server that has not yet loaded its roles refuses everything.
        if (reply.code() == 403) {
            throw SchedulerException.unreachable(
                    "The API server is still starting, or does not know gidwatch's account: "
                            + reply.body().path("message").asText());
        }
        reply.orThrow("get", "/api");
    }

    String preferredVersion(String group) throws SchedulerException {
        return send("GET", "/apis/" + group, "", null)
                .orThrow("get", group)
                .at("/preferredVersion/version")
                .asText();
    }

    /** A merge patch. Returns the object after it; empty if that had changed or gone, and nothing was done. */
    Optional<JsonNode> patch(Resource resource, Ref ref, JsonNode patch) throws SchedulerException {
        return change("PATCH", resource, ref, "", "application/merge-patch+json", patch);
    }

    /** A strategic merge patch, the only kind that leaves the other conditions in place. */
    Optional<JsonNode> patchStatus(Resource resource, Ref ref, JsonNode patch) throws SchedulerException {
        return change("PATCH", resource, ref, "/status", "application/strategic-merge-patch+json", patch);
    }

    /** Empty if the pod is gone, or another has its name. */
    Optional<JsonNode> evict(Ref pod, JsonNode eviction) throws SchedulerException {
        return change("POST", Resource.PODS, pod, "/eviction", "application/json", eviction);
    }

    private Optional<JsonNode> change(
            String method, Resource resource, Ref ref, String part, String type, JsonNode body)
            throws SchedulerException {
        Reply reply = send(
                method, path(resource, ref.namespace()) + "/" + segment(ref.name()) + part + AS_MANAGER, type, body);
        return reply.isOutdated()
                ? Optional.empty()
                : Optional.of(reply.orThrow(method.equals("POST") ? "create" : "patch", resource.title() + part));
    }

    /** Empty if there already is an object of that name. */
    Optional<JsonNode> create(Resource resource, String namespace, JsonNode object) throws SchedulerException {
        Reply reply = send("POST", path(resource, namespace) + AS_MANAGER, "application/json", object);
        return reply.code() == 409 ? Optional.empty() : Optional.of(reply.orThrow("create", resource.title()));
    }

    /** Over all namespaces, and not yet started. */
    SharedIndexInformer<GenericKubernetesResource> informer(Resource resource) {
        return client.genericKubernetesResources(new ResourceDefinitionContext.Builder()
                        .withGroup(resource.group())
                        .withVersion(resource.version())
                        .withPlural(resource.plural())
                        .withKind(resource.kind())
                        .withNamespaced(!resource.equals(Resource.NODES))
                        .build())
                .inAnyNamespace()
                .withLimit(PAGE)
                .runnableInformer(0);
    }

    private Reply send(String method, String path, String type, @Nullable JsonNode body) throws SchedulerException {
        HttpRequest.Builder request =
                client.getHttpClient().newHttpRequestBuilder().uri(server + path);
        if (body != null) {
            request.method(method, type, body.toString());
        }
        Future<HttpResponse<String>> pending = client.getHttpClient()
                .sendAsync(request.timeout(TIMEOUT_SECONDS, TimeUnit.SECONDS).build(), String.class);
        try {
            HttpResponse<String> response = pending.get(TIMEOUT_SECONDS + 1, TimeUnit.SECONDS);
            return new Reply(response.code(), parse(response));
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw SchedulerException.unreachable("gidwatch stopped while it waited for the API server.");
        } catch (ExecutionException | TimeoutException e) {
            pending.cancel(true);
            throw SchedulerException.unreachable("The API server at " + server + " does not answer: " + cause(e));
        }
    }

    private static JsonNode parse(HttpResponse<String> response) throws SchedulerException {
        try {
            return Json.MAPPER.readTree(response.body());
        } catch (JsonProcessingException e) {
            String text = Ascii.truncate(response.body().strip(), 200, "...");
            if (response.isSuccessful()) {
                throw SchedulerException.unreachable("The API server's answer is not JSON: " + text);
            }
            return Json.object().put("message", text);
        }
    }

    static SchedulerException failure(int code, String verb, String what, String message) {
        String refusal = "%s %s (%d: %s)".formatted(verb, what, code, message);
        return switch (code) {
            case 401 ->
                SchedulerException.notPermitted("The API server does not accept gidwatch's credentials. Renew them.");
            case 403 ->
                SchedulerException.notPermitted("gidwatch may not " + refusal + ". Grant its account that right.");
            case 404 ->
                SchedulerException.refused("This cluster does not serve " + what
                        + ". Install its resource definition, or switch it off in gidwatch's kubernetes: section.");
            default ->
                code == 429 || code >= 500
                        ? SchedulerException.unreachable("The API server could not " + refusal + ".")
                        : SchedulerException.refused("The API server refused to " + refusal + ".");
        };
    }

    static String cause(Throwable failure) {
        return Throwables.getRootCause(failure).toString();
    }

    private static String path(Resource resource, String namespace) {
        return (resource.group().isEmpty() ? "/api/" : "/apis/")
                + resource.apiVersion()
                + (namespace.isEmpty() ? "" : "/namespaces/" + segment(namespace))
                + "/" + resource.plural();
    }

    private static String segment(String text) {
        return UrlEscapers.urlPathSegmentEscaper().escape(text);
    }

    private static String query(String text) {
        return UrlEscapers.urlFormParameterEscaper().escape(text);
    }

    @Override
    public void close() {
        client.close();
    }
}
