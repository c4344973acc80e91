package io.gidwatch.hooks.site;

import static io.gidwatch.hooks.site.Site.requeue;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.net.InetAddresses;
import com.sun.net.httpserver.Headers;
import com.sun.net.httpserver.HttpHandler;
import com.sun.net.httpserver.HttpServer;
import io.gidwatch.hooks.scheduler.SchedulerException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class WebhookTest {
    /** From the reference vector of the Standard Webhooks libraries. */
    private static final String SECRET = "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw";

    private static final String PATH = "/in/pathtoken?t=querytoken";
    private static final Request REQUEST = Request.toDo(requeue().setJobId("é").build());

    private record Received(Headers headers, String body) {}

    @TempDir
    Path folder;

    private final List<Received> received = new CopyOnWriteArrayList<>();
    private HttpServer server;
    private Signer signer;

    @BeforeEach
    void startServer() throws IOException {
        signer = signer(SECRET);
        server = HttpServer.create(new InetSocketAddress(InetAddresses.forString("127.0.0.1"), 0), 0);
        server.start();
    }

    @AfterEach
    void stopServer() {
        server.stop(0);
    }

    private Signer signer(String text) throws IOException {
        return Signer.read(Files.writeString(folder.resolve("secret"), text));
    }

    private Hook hook(Duration timeout, HttpHandler handler) {
        server.createContext("/", handler);
        return new Webhook(URI.create("http://127.0.0.1:" + server.getAddress().getPort() + PATH), signer, timeout);
    }

    private Hook answering(int status, String body) {
        return hook(Duration.ofMinutes(1), exchange -> {
            received.add(new Received(
                    exchange.getRequestHeaders(),
                    new String(exchange.getRequestBody().readAllBytes(), UTF_8)));
            exchange.getResponseHeaders().add("Location", "/elsewhere");
            exchange.sendResponseHeaders(status, 0);
            exchange.getResponseBody().write(body.getBytes(UTF_8));
            exchange.close();
        });
    }

    @ParameterizedTest
    @ValueSource(strings = {SECRET, "\uFEFF" + SECRET + " \r\n"})
    void theSignatureIsThatOfTheSpecification(String file) throws IOException {
        assertThat(signer(file).sign("msg_p5jXN8AQM9LWM0D4loKWxJek", 1614265330, "{\"test\": 2432232314}"))
                .isEqualTo("v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE=");
    }

    @ParameterizedTest
    @ValueSource(strings = {"MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw", "whsec_MfKQ", "whsec_MfKQ?", ""})
    void anUnusableSecretIsRefusedWithoutBeingShown(String file) {
        assertThatThrownBy(() -> signer(file))
                .hasMessageContainingAll("hook.secret_file", "openssl rand")
                .hasMessageNotContaining("MfKQ")
                .hasNoCause();
    }

    @Test
    void aFileOverTheLimitIsRefusedAndNotCutShort() {
        assertThatThrownBy(() -> signer("whsec_" + "A".repeat(4092)))
                .hasMessageContainingAll("hook.secret_file", "over 4096 bytes");
    }

    @Test
    void aRequestIsSignedOverItsKeyItsTimeAndItsBody() throws SchedulerException {
        long before = Instant.now().getEpochSecond();
        assertThat(answering(202, "fine").call(REQUEST)).isEqualTo(new Hook.Answer(false, "fine", true));

        Headers headers = received.get(0).headers();
        long stamp = Long.parseLong(headers.getFirst("webhook-timestamp"));
        assertThat(stamp).isBetween(before, Instant.now().getEpochSecond());
        assertThat(received.get(0).body()).isEqualTo(REQUEST.json());
        assertThat(headers.getFirst("webhook-id")).isEqualTo(REQUEST.key());
        assertThat(headers.getFirst("webhook-signature")).isEqualTo(signer.sign(REQUEST.key(), stamp, REQUEST.json()));
    }

    @Test
    void aRefusalIsQuotedWithoutTheSecretOrTheUrlsTokens() throws SchedulerException {
        assertThat(answering(409, "bad fan " + PATH + " querytoken " + SECRET).call(REQUEST))
                .isEqualTo(new Hook.Answer(true, "bad fan ***?*** *** whsec_***", true));
    }

    @ParameterizedTest
    @ValueSource(ints = {302, 307, 404, 503})
    void anyOtherStatusMeansTryAgainAndLeadsNowhereElse(int status) {
        Hook hook = answering(status, "Cannot POST " + PATH);
        assertThatThrownBy(() -> hook.call(REQUEST))
                .hasMessageContaining("status " + status)
                .hasMessageNotContaining("token");
        assertThat(received).hasSize(1);
    }

    @Test
    void aServerThatHangsUpIsNamedByItsHostAlone() {
        Hook hook = hook(Duration.ofMinutes(1), exchange -> exchange.close());
        assertThatThrownBy(() -> hook.call(REQUEST))
                .hasMessageContainingAll("127.0.0.1", "gave no answer")
                .hasMessageNotContaining("token");
    }

    @Test
    void theTimeLimitCoversTheBody() {
        Hook hook = hook(Duration.ofSeconds(1), exchange -> {
            exchange.sendResponseHeaders(200, 0);
            exchange.getResponseBody().flush();
        });
        assertThatThrownBy(() -> hook.call(REQUEST)).hasMessageContaining("no answer within 1 s");
    }

    @Test
    void anEndlessBodyIsCutOff() throws SchedulerException {
        Hook hook = hook(Duration.ofMinutes(1), exchange -> {
            exchange.sendResponseHeaders(200, 0);
            while (true) {
                exchange.getResponseBody().write(new byte[1 << 16]);
            }
        });
        assertThat(hook.call(REQUEST).whole()).isFalse();
    }
}
