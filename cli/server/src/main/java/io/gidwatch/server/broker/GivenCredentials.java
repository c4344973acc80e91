package io.gidwatch.server.broker;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.gidwatch.node.BadInputException;
import io.gidwatch.node.ConfigFile;
import java.io.ByteArrayInputStream;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.PrivateKey;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.security.spec.PKCS8EncodedKeySpec;
import java.util.Base64;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The nodes' password and the broker's certificate, when whatever installs gidwatch has made them, so that it can
 * configure the nodes before the server has ever run. The server's own password is never given.
 */
public record GivenCredentials(String password, X509Certificate certificate, PrivateKey key) {
    private static final Pattern PKCS8 = Pattern.compile("-----BEGIN PRIVATE KEY-----([^-]+)-----END");

    /** Throws {@link BadInputException}, naming the file at fault. */
    public static GivenCredentials read(Path folder) {
        String password = password(folder.resolve("password"));
        X509Certificate certificate = certificate(folder.resolve("tls.crt"));
        String algorithm = certificate.getPublicKey().getAlgorithm();
        return new GivenCredentials(password, certificate, key(folder.resolve("tls.key"), algorithm));
    }

    /** It goes between quotes in the broker's login configuration, so it may hold nothing that means something there. */
    private static String password(Path file) {
        String password = text(file);
        if (!password.matches("[\\w+/=-]{16,200}")) {
            throw new BadInputException(file + " must hold 16 to 200 letters, digits or any of + / = - _");
        }
        return password;
    }

    private static X509Certificate certificate(Path file) {
        try {
            return (X509Certificate) CertificateFactory.getInstance("X.509")
                    .generateCertificate(new ByteArrayInputStream(text(file).getBytes(UTF_8)));
        } catch (CertificateException e) {
            throw new BadInputException(file + " must hold a certificate in PEM.", e);
        }
    }

    private static PrivateKey key(Path file, String algorithm) {
        Matcher pem = PKCS8.matcher(text(file));
        try {
            byte[] der = Base64.getMimeDecoder().decode(pem.find() ? pem.group(1) : "");
            return KeyFactory.getInstance(algorithm).generatePrivate(new PKCS8EncodedKeySpec(der));
        } catch (GeneralSecurityException | IllegalArgumentException e) {
            throw new BadInputException(
                    "%s must hold the certificate's %s key, as unencrypted PKCS #8 (BEGIN PRIVATE KEY)."
                            .formatted(file, algorithm),
                    e);
        }
    }

    private static String text(Path file) {
        return ConfigFile.text(file).strip();
    }

    @Override
    public String toString() {
        return "Credentials of " + certificate.getSubjectX500Principal();
    }
}
