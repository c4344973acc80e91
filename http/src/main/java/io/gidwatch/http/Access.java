package io.gidwatch.http;

import static com.google.common.base.Preconditions.checkArgument;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.io.BaseEncoding;
import com.google.common.net.InetAddresses;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.net.HostAndPort;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Who may read. */
final class Access {
    private static final int LONGEST_TOKEN = 512;

    private final @Nullable String token;
    private final boolean anyone;

    /** Throws {@link IllegalArgumentException} with a message that holds nothing of the token. */
    Access(HttpSettings settings) {
        token = settings.tokenFile == null ? null : readToken(Path.of(settings.tokenFile));
        anyone = settings.allowAnyone;
    }

    private static String readToken(Path file) {
        String token = SecretFile.read("http.token_file", file);
        checkArgument(
                token.matches("[!-~]{16," + LONGEST_TOKEN + "}"),
                "http.token_file %s must hold one word of 16 to %s ASCII characters. To make one: openssl rand -hex 32",
                file,
                LONGEST_TOKEN);
        return token;
    }

    /** Refuses the request unless it may go on. */
    boolean admits(HttpServerRequest request) {
        if (token != null) {
            if (MessageDigest.isEqual(offeredToken(request).getBytes(UTF_8), token.getBytes(UTF_8))) {
                return true;
            }
            request.response().putHeader("WWW-Authenticate", "Basic realm=\"gidwatch\", charset=\"UTF-8\"");
            Replies.refuse(request, 401, "Give the token as a bearer token, or as the password of any user name.");
            return false;
        }
        // Any web page can point a name of its own at 127.0.0.1, and then read what is served under that name.
        if (anyone || namesLoopback(request.authority())) {
            return true;
        }
        Replies.refuse(request, 403, "Ask for this server as localhost or 127.0.0.1, or set http.token_file.");
        return false;
    }

    /** A browser asks for a password by itself and adds it to the page's requests, so no link ever holds the token. */
    private static String offeredToken(HttpServerRequest request) {
        String[] header = Objects.requireNonNullElse(request.getHeader(HttpHeaders.AUTHORIZATION), "")
                .split(" +", 2);
        if (header.length == 2 && header[0].equalsIgnoreCase("Bearer")) {
            return header[1];
        }
        if (header.length == 2
                && header[0].equalsIgnoreCase("Basic")
                && BaseEncoding.base64().canDecode(header[1])) {
            String login = new String(BaseEncoding.base64().decode(header[1]), UTF_8);
            return login.substring(login.indexOf(':') + 1);
        }
        return "";
    }

    private static boolean namesLoopback(@Nullable HostAndPort authority) {
        String host = authority == null ? "" : authority.host();
        return host.equalsIgnoreCase("localhost")
                || (InetAddresses.isUriInetAddress(host)
                        && InetAddresses.forUriString(host).isLoopbackAddress());
    }
}
