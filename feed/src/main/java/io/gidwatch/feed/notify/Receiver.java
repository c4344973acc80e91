package io.gidwatch.feed.notify;

import com.google.common.primitives.Ints;
import io.vertx.core.json.JsonObject;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** A webhook's address. Nothing that it returns holds any part of the address or of the answer's body. */
final class Receiver {
    private static final Duration PATIENCE = Duration.ofSeconds(10);
    private static final int LONGEST_WAIT_SECONDS = 600;

    /** These are about the message. Any other status may be mended at the receiver, and so is tried again. */
    private static final Set<Integer> FINAL = Set.of(400, 413, 422);

    /** Why a message was not taken, whether it ever can be, and how long the receiver asked us to wait. */
    record Failure(String why, boolean isFinal, Duration asked) {}

    private final HttpClient client =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    private final URI address;

    Receiver(URI address) {
        this.address = address;
    }

    Optional<Failure> post(JsonObject body) throws InterruptedException {
        CompletableFuture<HttpResponse<Void>> exchange = client.sendAsync(
                HttpRequest.newBuilder(address)
                        .header("content-type", "application/json")
                        .header("user-agent", "gidwatch")
                        .POST(HttpRequest.BodyPublishers.ofString(body.encode()))
                        .build(),
                HttpResponse.BodyHandlers.discarding());
        try {
            HttpResponse<Void> answer = exchange.get(PATIENCE.toMillis(), TimeUnit.MILLISECONDS);
            int status = answer.statusCode();
            int wait = answer.headers()
                    .firstValue("retry-after")
                    .map(Ints::tryParse)
                    .orElse(0);
            return status / 100 == 2
                    ? Optional.empty()
                    : Optional.of(new Failure(
                            "it answered with status " + status,
                            FINAL.contains(status),
                            Duration.ofSeconds(Math.min(wait, LONGEST_WAIT_SECONDS))));
        } catch (ExecutionException | TimeoutException e) {
            Throwable cause = e.getCause() == null ? e : e.getCause();
            return Optional.of(
                    new Failure("it gave no answer (" + cause.getClass().getSimpleName() + ")", false, Duration.ZERO));
        } finally {
            exchange.cancel(true);
        }
    }
}
