package io.gidwatch.feed.api;

import io.gidwatch.feed.Bench;
import io.gidwatch.http.Endpoint;
import io.gidwatch.http.HttpSettings;
import io.vertx.core.json.JsonObject;
import io.vertx.ext.web.Router;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import org.apache.avro.specific.SpecificRecord;

/** The API over a real database, on loopback. */
final class Served implements AutoCloseable {
    final Bench bench;
    final Endpoint endpoint;
    final EventStream stream;
    final Router router;

    Served(Path folder, Duration patience) throws IOException {
        bench = new Bench(folder);
        endpoint = new Endpoint("c", new HttpSettings(), 0, patience);
        stream = new EventStream(endpoint.vertx(), bench.database, () -> JsonObject.of("now", System.nanoTime()));
        router = Api.router(endpoint.vertx(), bench.database, stream, JsonObject::new);
        endpoint.serve(router);
    }

    void file(long second, SpecificRecord... records) {
        bench.file(second, records);
        stream.wake();
    }

    URI uri(String route) {
        return URI.create(endpoint.address() + route);
    }

    @Override
    public void close() {
        endpoint.close();
        bench.close();
    }
}
