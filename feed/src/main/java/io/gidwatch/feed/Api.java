package io.gidwatch.feed;

import io.gidwatch.schemas.Incident;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.json.JsonObject;
import io.vertx.core.net.HostAndPort;
import io.vertx.ext.web.Router;
import io.vertx.ext.web.RoutingContext;
import java.util.Set;
import java.util.stream.Collectors;

/** The HTTP routes. */
final class Api {
    private static final Set<String> LOOPBACK = Set.of("localhost", "127.0.0.1", "[::1]");

    private Api() {}

    static Router router(Vertx vertx, Board board) {
        Router router = Router.router(vertx);
        router.route().handler(Api::requireLoopbackName);
        router.get("/api/incidents")
                .blockingHandler(request -> reply(
                        request,
                        200,
                        board.newestFirst().stream()
                                .map(Incident::toString)
                                .collect(Collectors.joining(",", "[", "]"))));
        router.get("/healthz").handler(request -> reply(request, 200, "{}"));
        router.errorHandler(404, request -> refuse(request, 404, "There is no such route. Try /api/incidents."));
        router.errorHandler(405, request -> refuse(request, 405, "The API is read-only: use GET."));
        return router;
    }

    /** Any web page can point a name of its own at 127.0.0.1 and then read what is served under that name. */
    private static void requireLoopbackName(RoutingContext request) {
        HostAndPort authority = request.request().authority();
        if (authority != null && LOOPBACK.stream().anyMatch(authority.host()::equalsIgnoreCase)) {
            request.next();
        } else {
            refuse(request, 403, "Ask for this server as localhost or 127.0.0.1.");
        }
    }

    private static void refuse(RoutingContext request, int status, String why) {
        reply(request, status, JsonObject.of("error", why).encode());
    }

    private static void reply(RoutingContext request, int status, String json) {
        request.response()
                .setStatusCode(status)
                .putHeader(HttpHeaders.CONTENT_TYPE, "application/json")
                .putHeader("X-Content-Type-Options", "nosniff")
                .end(json + "\n");
    }
}
