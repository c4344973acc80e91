package io.gidwatch.server.broker;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gidwatch.node.BadInputException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.Key;
import java.security.KeyStore;
import java.util.Base64;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class GivenCredentialsTest {
    private static final String PASSWORD = "0123456789abcdef";

    @TempDir
    static Path folder;

    private static Certificate certificate;
    private static Key key;

    @BeforeAll
    static void makeAKey() throws IOException, GeneralSecurityException {
        certificate = Certificate.loadOrCreate(folder.resolve("made.p12"));
        char[] password = Certificate.STORE_PASSWORD.toCharArray();
        key = KeyStore.getInstance(certificate.keyStore().toFile(), password).getKey("broker", password);
    }

    @BeforeEach
    void writeThemAsNotepadWould() throws IOException {
        write("password", PASSWORD + "\n");
        write("tls.crt", certificate.pem());
        String base64 = Base64.getEncoder().encodeToString(key.getEncoded());
        write("tls.key", "-----BEGIN %1$s-----\n%2$s\n-----END %1$s-----\n".formatted("PRIVATE KEY", base64));
    }

    private static void write(String name, String text) throws IOException {
        Files.writeString(folder.resolve(name), "\uFEFF" + text.replace("\n", "\r\n"));
    }

    @Test
    void theBrokerGetsWhatWasGiven() throws IOException {
        GivenCredentials given = GivenCredentials.read(folder);

        assertThat(given.password()).isEqualTo(PASSWORD);
        assertThat(given.key()).isEqualTo(key);
        assertThat(Certificate.store(folder.resolve("given.p12"), given.key(), given.certificate())
                        .pem())
                .isEqualTo(certificate.pem());
        assertThat(given.toString()).doesNotContain(PASSWORD);
    }

    @ParameterizedTest
    @CsvSource({
        "password, hush, 16 to 200",
        "password, 0123456789abcdef\"hush, 16 to 200",
        "tls.crt, hush, a certificate",
        "tls.key, hush, PKCS #8"
    })
    void aFileThatDoesNotFitIsNamedAndNotQuoted(String name, String text, String advice) throws IOException {
        write(name, text);

        assertThatThrownBy(() -> GivenCredentials.read(folder))
                .isInstanceOf(BadInputException.class)
                .hasMessageContainingAll(name + " must hold", advice)
                .hasMessageNotContaining("hush");
    }
}
