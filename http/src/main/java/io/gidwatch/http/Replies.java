package io.gidwatch.http;

import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.json.JsonObject;

/** Answers in JSON. */
public final class Replies {
    private Replies() {}

    /** The text of {@code json} is JSON. */
    public static void json(HttpServerRequest request, int status, Object json) {
        request.response()
                .setStatusCode(status)
                .putHeader(HttpHeaders.CONTENT_TYPE, "application/json")
                .end(json + "\n");
    }

    public static void refuse(HttpServerRequest request, int status, String why) {
        json(request, status, JsonObject.of("error", why));
    }
}
