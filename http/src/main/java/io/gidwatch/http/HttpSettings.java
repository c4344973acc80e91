package io.gidwatch.http;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.net.InetAddresses;
import org.jspecify.annotations.Nullable;

/** The {@code http:} section of the configuration. docs/api.md describes each key. */
public final class HttpSettings {
    /** An address and not a name, so that whether it is loopback cannot change behind our back. */
    public String listen = "127.0.0.1";

    public @Nullable String tokenFile;
    public boolean allowAnyone;
    public @Nullable String tlsCertificate;
    public @Nullable String tlsKey;

    public void validate() {
        checkArgument(
                InetAddresses.isInetAddress(listen),
                "http.listen must be an IP address, such as 127.0.0.1 or 0.0.0.0. The port goes in --port");
        checkArgument(
                isLoopback() || tokenFile != null || allowAnyone,
                "http.listen is not loopback, so set http.token_file. To let anyone read, set http.allow_anyone: true");
        checkArgument(
                tokenFile == null || !allowAnyone, "http.allow_anyone cannot be set together with http.token_file");
        checkArgument(tlsCertificate == null || tlsKey != null, "http.tls_certificate needs http.tls_key");
        checkArgument(tlsKey == null || tlsCertificate != null, "http.tls_key needs http.tls_certificate");
    }

    boolean isLoopback() {
        return InetAddresses.forString(listen).isLoopbackAddress();
    }
}
