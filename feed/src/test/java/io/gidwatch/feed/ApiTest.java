package io.gidwatch.feed;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.vertx.core.Vertx;
import io.vertx.core.json.JsonArray;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.time.Instant;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ApiTest {
    private static final Vertx VERTX = Vertx.vertx();
    private static final String NAME = "\"},<b>\\\u0000";
    private static int port;

    @BeforeAll
    static void serve() {
        Board board = new Board();
        board.post(NarratorTest.incident("n1", NAME).build());
        board.post(NarratorTest.incident("n2", "train")
                .setOpenedAt(Instant.ofEpochSecond(1))
                .build());
        port = VERTX.createHttpServer()
                .requestHandler(Api.router(VERTX, board))
                .listen(0, "127.0.0.1")
                .await()
                .actualPort();
    }

    @AfterAll
    static void stop() {
        VERTX.close().await();
    }

    private static String ask(String request, String host) throws IOException {
        try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), port)) {
            socket.getOutputStream()
                    .write((request + " HTTP/1.1\r\nHost: " + host + "\r\nConnection: close\r\n\r\n").getBytes(UTF_8));
            return new String(socket.getInputStream().readAllBytes(), UTF_8);
        }
    }

    @Test
    void incidentsComeNewestFirstWithUsersTextIntact() throws IOException {
        String reply = ask("GET /api/incidents", "localhost:" + port);
        JsonArray incidents = new JsonArray(reply.substring(reply.indexOf("\r\n\r\n")));
        assertThat(incidents.getJsonObject(0).getString("openedAt")).isEqualTo("1970-01-01T00:00:01Z");
        assertThat(incidents
                        .getJsonObject(1)
                        .getJsonArray("jobs")
                        .getJsonObject(0)
                        .getString("name"))
                .isEqualTo(NAME);
    }

    @Test
    void aProbeIsAnsweredWithoutTheIncidents() throws IOException {
        assertThat(ask("GET /healthz", "localhost")).startsWith("HTTP/1.1 200").endsWith("\r\n\r\n{}\n");
    }

    @ParameterizedTest
    @CsvSource({
        "GET /api/incidents, rebound.example, 403",
        "POST /api/incidents, localhost, 405",
        "GET /nothing, localhost, 404"
    })
    void otherRequestsAreRefusedWithAReason(String request, String host, int status) throws IOException {
        assertThat(ask(request, host)).startsWith("HTTP/1.1 " + status).contains("{\"error\":");
    }
}
