package io.gidwatch.hooks.site;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Splitter;
import com.google.common.base.Strings;
import io.gidwatch.hooks.scheduler.SchedulerException;
import java.io.ByteArrayOutputStream;
import java.net.ConnectException;
import java.net.HttpURLConnection;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;

/** A web address that is sent each request in a signed POST. Messages name its host, and no more of it. */
final class Webhook implements Hook {
    /** Shorter parts of an address, such as "api" or "v1", are no secret and turn up in ordinary words. */
    private static final int SHORTEST_TOKEN = 6;

    private final HttpClient client = HttpClient.newBuilder()
            .version(HttpClient.Version.HTTP_1_1)
            .followRedirects(HttpClient.Redirect.NEVER)
            .build();
    private final URI url;
    private final Signer signer;
    private final Duration timeout;
    private final List<String> tokens;

    Webhook(URI url, Signer signer, Duration timeout) {
        this.url = url;
        this.signer = signer;
        this.timeout = timeout;
        tokens = Stream.of(url.getRawPath(), url.getPath(), url.getRawQuery(), url.getQuery())
                .map(Strings::nullToEmpty)
                .flatMap(part -> Stream.concat(
                        Stream.of(part), Splitter.onPattern("[/&=]").splitToStream(part)))
                .filter(part -> part.length() >= SHORTEST_TOKEN)
                .sorted(Comparator.comparing(String::length).reversed())
                .toList();
    }

    @Override
    public Answer call(Request request) throws SchedulerException {
        ByteArrayOutputStream body = new ByteArrayOutputStream();
        int status = post(request, body);
        if (status / 100 == 2) {
            return new Answer(false, body.toString(UTF_8), body.size() <= MOST_BYTES);
        }
        if (status == HttpURLConnection.HTTP_CONFLICT) {
            return new Answer(true, withoutSecrets(body.toString(UTF_8)), true);
        }
        // The body is left out: error pages like to repeat the address.
        throw failure("answered with status " + status + "."
                + (status / 100 == 3 ? " Redirects are not followed: set hook.url to the final address." : ""));
    }

    /** Returns the status once the body has been read, or as soon as it is too long. */
    private int post(Request request, ByteArrayOutputStream body) throws SchedulerException {
        long now = Instant.now().getEpochSecond();
        HttpRequest post = HttpRequest.newBuilder(url)
                .header("content-type", "application/json")
                .header("user-agent", "gidwatch")
                .header("webhook-id", request.key())
                .header("webhook-timestamp", Long.toString(now))
                .header("webhook-signature", signer.sign(request.key(), now, request.json()))
                .POST(HttpRequest.BodyPublishers.ofString(request.json(), UTF_8))
                .build();
        CompletableFuture<Integer> overflow = new CompletableFuture<>();
        CompletableFuture<HttpResponse<Void>> exchange = client.sendAsync(
                post,
                head -> HttpResponse.BodySubscribers.ofByteArrayConsumer(chunk -> {
                    if (body.size() <= MOST_BYTES) {
                        chunk.ifPresent(body::writeBytes);
                    } else {
                        overflow.complete(head.statusCode());
                    }
                }));
        try {
            return exchange.thenApply(HttpResponse::statusCode)
                    .applyToEither(overflow, status -> status)
                    .get(timeout.toNanos(), TimeUnit.NANOSECONDS);
        } catch (TimeoutException e) {
            throw failure("gave no answer within " + timeout.toSeconds() + " s.");
        } catch (ExecutionException e) {
            throw failure(
                    e.getCause() instanceof ConnectException
                            ? "cannot be connected to. Check hook.url, and that its server runs."
                            : "gave no answer." + Hook.quote(withoutSecrets(String.valueOf(e.getCause()))));
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw failure("had not answered when gidwatch stopped.");
        } finally {
            exchange.cancel(true);
        }
    }

    private SchedulerException failure(String what) {
        return SchedulerException.unreachable("The hook at " + url.getRawAuthority() + " " + what);
    }

    private String withoutSecrets(String text) {
        String hidden = signer.hideSecretIn(text);
        for (String token : tokens) {
            hidden = hidden.replace(token, "***");
        }
        return hidden;
    }
}
