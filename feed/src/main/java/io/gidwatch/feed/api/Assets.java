package io.gidwatch.feed.api;

import com.google.common.io.Resources;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpHeaders;
import io.vertx.ext.web.Router;
import io.vertx.ext.web.RoutingContext;
import java.io.IOException;
import java.net.URL;
import java.util.Map;

/** The page's files, straight from the jar. Vert.x's own handler would first unpack them to disk. */
final class Assets {
    private static final Map<String, String> TYPES =
            Map.of("html", "text/html", "css", "text/css", "js", "text/javascript", "svg", "image/svg+xml");

    private Assets() {}

    static void serve(Router router) {
        router.get("/").blockingHandler(request -> send(request, "index", "html"), false);
        router.getWithRegex("/(?<name>[a-z]+)\\.(?<type>css|js|svg)")
                .blockingHandler(request -> send(request, request.pathParam("name"), request.pathParam("type")), false);
    }

    private static void send(RoutingContext request, String name, String type) {
        URL file = Assets.class.getResource("/io/gidwatch/feed/page/" + name + "." + type);
        if (file == null) {
            request.next();
            return;
        }
        try {
            request.response()
                    .putHeader(HttpHeaders.CONTENT_TYPE, TYPES.get(type) + "; charset=utf-8")
                    .end(Buffer.buffer(Resources.toByteArray(file)));
        } catch (IOException e) {
            request.fail(e);
        }
    }
}
