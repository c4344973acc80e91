package io.gidwatch.watcher;

import com.google.common.base.Splitter;
import com.google.common.net.HostAndPort;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.util.HexFormat;
import java.util.Locale;
import java.util.Map;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.TimeoutException;

/**
 * Makes sure that a plaintext client would reach a plaintext Kafka. Kafka's client takes the first four bytes of any
 * answer for a length and allocates that much, which for a TLS alert is 350 MB and would end the watcher.
 */
final class PlaintextProbe {
    /** Length 10, ApiVersions, version 0, correlation id 0, no client id. A broker answers it before any login. */
    private static final byte[] HELLO = HexFormat.of().parseHex("0000000a0012000000000000ffff");

    private static final int TLS_ALERT = 0x15;
    private static final int TIMEOUT_MILLIS = 3_000;

    private PlaintextProbe() {}

    /** Throws {@link KafkaException} unless the settings ask for TLS, or the first broker to answer does without. */
    static void check(Map<String, String> settings) {
        String protocol = settings.getOrDefault("security.protocol", "");
        if (protocol.strip().toUpperCase(Locale.ROOT).endsWith("SSL")) {
            return;
        }
        boolean resolved = false;
        String servers = settings.getOrDefault("bootstrap.servers", "");
        for (String server : Splitter.on(',').trimResults().omitEmptyStrings().split(servers)) {
            InetSocketAddress address = address(server);
            resolved |= !address.isUnresolved();
            int first = firstByteOfAnswer(address);
            if (first == 0) {
                return;
            } else if (first == TLS_ALERT) {
                throw new KafkaException("it expects TLS. Set kafka.security.protocol to SSL or SASL_SSL");
            } else if (first > 0) {
                throw new KafkaException("what answers there is not Kafka. Check the port in kafka.bootstrap.servers");
            }
        }
        throw resolved
                ? new TimeoutException("no broker answers")
                : new KafkaException("no host in kafka.bootstrap.servers can be resolved");
    }

    private static InetSocketAddress address(String server) {
        try {
            HostAndPort parts = HostAndPort.fromString(server.replaceFirst("^[\\w.-]+://", ""));
            return new InetSocketAddress(parts.getHost(), parts.getPort());
        } catch (IllegalArgumentException | IllegalStateException e) {
            throw new KafkaException("each of kafka.bootstrap.servers must be HOST:PORT");
        }
    }

    private static int firstByteOfAnswer(InetSocketAddress address) {
        try (Socket socket = new Socket()) {
            socket.connect(address, TIMEOUT_MILLIS);
            socket.setSoTimeout(TIMEOUT_MILLIS);
            socket.getOutputStream().write(HELLO);
            return socket.getInputStream().read();
        } catch (IOException unanswered) {
            return -1;
        }
    }
}
