package io.gidwatch.hooks.kubernetes;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.base.Throwables;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import io.fabric8.kubernetes.client.informers.cache.Cache;
import io.fabric8.kubernetes.client.informers.cache.ItemStore;
import io.gidwatch.hooks.scheduler.SchedulerException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** An informer on one resource that keeps a small record in place of each object, and never gives up. */
final class Watch<T> implements AutoCloseable {
    private record Kept<T>(@Nullable String namespace, String name, String resourceVersion, T value) {}

    private final Resource resource;
    private final Function<JsonNode, T> reduce;
    private final Map<String, Kept<T>> kept = new ConcurrentHashMap<>();
    private final SharedIndexInformer<GenericKubernetesResource> informer;
    private final CountDownLatch firstTry = new CountDownLatch(1);
    private volatile @Nullable Throwable lastFailure;

    Watch(Api api, Resource resource, Function<JsonNode, T> reduce) {
        this.resource = resource;
        this.reduce = reduce;
        informer = api.informer(resource)
                .removeNamespaceIndex()
                .itemStore(new Store())
                .exceptionHandler((started, failure) -> {
                    lastFailure = failure;
                    firstTry.countDown();
                    return true;
                });
    }

    void start() {
        informer.start().thenRun(firstTry::countDown);
    }

    /** What was last heard, however long ago. */
    List<T> lastKnown() {
        return kept.values().stream().map(Kept::value).toList();
    }

    /** Every object, or an exception if some could be missing or out of date. */
    List<T> current() throws SchedulerException {
        try {
            boolean tried = firstTry.await(10, TimeUnit.SECONDS);
            List<T> values = lastKnown();
            if (tried && informer.hasSynced() && informer.isWatching()) {
                lastFailure = null;
                return values;
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        Throwable failure = lastFailure;
        for (Throwable cause : failure == null ? List.<Throwable>of() : Throwables.getCausalChain(failure)) {
            if (cause instanceof KubernetesClientException refusal && refusal.getCode() / 100 == 4) {
                String message = refusal.getStatus() == null
                        ? "no message"
                        : refusal.getStatus().getMessage();
                throw Api.failure(refusal.getCode(), "list and watch", resource.title(), message);
            }
        }
        throw SchedulerException.unreachable(
                "The watch on " + resource.title() + " is not connected, so what is known of them may be out of date.");
    }

    @Override
    public void close() {
        informer.close();
    }

    /** The informer needs no more of an object back than its name and version. */
    private final class Store implements ItemStore<GenericKubernetesResource> {
        @Override
        public String getKey(GenericKubernetesResource object) {
            return Cache.metaNamespaceKeyFunc(object);
        }

        @Override
        public @Nullable GenericKubernetesResource put(String key, GenericKubernetesResource object) {
            ObjectMeta metadata = object.getMetadata();
            T value = reduce.apply(Json.MAPPER.valueToTree(object));
            return stub(kept.put(
                    key,
                    new Kept<>(metadata.getNamespace(), metadata.getName(), metadata.getResourceVersion(), value)));
        }

        @Override
        public @Nullable GenericKubernetesResource remove(String key) {
            return stub(kept.remove(key));
        }

        @Override
        public @Nullable GenericKubernetesResource get(String key) {
            return stub(kept.get(key));
        }

        @Override
        public Stream<String> keySet() {
            return kept.keySet().stream();
        }

        @Override
        public Stream<GenericKubernetesResource> values() {
            return kept.values().stream().map(this::stub);
        }

        @Override
        public int size() {
            return kept.size();
        }

        @Override
        public boolean isFullState() {
            return false;
        }

        private @Nullable GenericKubernetesResource stub(@Nullable Kept<T> item) {
            if (item == null) {
                return null;
            }
            ObjectMeta metadata = new ObjectMeta();
            metadata.setNamespace(item.namespace());
            metadata.setName(item.name());
            metadata.setResourceVersion(item.resourceVersion());
            GenericKubernetesResource stub = new GenericKubernetesResource();
            stub.setMetadata(metadata);
            return stub;
        }
    }
}
