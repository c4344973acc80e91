package io.gidwatch.hooks.site;

import static com.google.common.base.Preconditions.checkArgument;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.CharMatcher;
import com.google.common.hash.HashFunction;
import com.google.common.hash.Hashing;
import com.google.common.io.BaseEncoding;
import io.gidwatch.http.SecretFile;
import java.nio.file.Path;

/** Signs requests by the symmetric scheme of the Standard Webhooks specification. */
final class Signer {
    private static final String PREFIX = "whsec_";
    private static final int LEAST_KEY_BYTES = 24;
    private static final BaseEncoding BASE64 = BaseEncoding.base64();

    private final byte[] key;
    private final HashFunction hmac;

    private Signer(byte[] key) {
        this.key = key;
        this.hmac = Hashing.hmacSha256(key);
    }

    /** Throws {@link IllegalArgumentException} with a message that holds nothing of the file's contents. */
    static Signer read(Path file) {
        // base64 wraps long lines.
        String text = CharMatcher.whitespace().removeFrom(SecretFile.read("hook.secret_file", file));
        String encoded = text.startsWith(PREFIX) ? text.substring(PREFIX.length()) : "";
        byte[] key = BASE64.canDecode(encoded) ? BASE64.decode(encoded) : new byte[0];
        checkArgument(
                key.length >= LEAST_KEY_BYTES,
                "hook.secret_file %s must hold whsec_ and then 24 or more random bytes in base64. "
                        + "To make a secret: echo \"whsec_$(openssl rand -base64 32)\"",
                file);
        return new Signer(key);
    }

    /** The value of the webhook-signature header. */
    String sign(String id, long epochSeconds, String body) {
        return "v1,"
                + BASE64.encode(hmac.hashString(id + "." + epochSeconds + "." + body, UTF_8)
                        .asBytes());
    }

    String hideSecretIn(String text) {
        return text.replace(BASE64.omitPadding().encode(key), "***");
    }
}
