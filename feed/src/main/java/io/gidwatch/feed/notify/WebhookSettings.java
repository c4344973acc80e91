package io.gidwatch.feed.notify;

import static com.google.common.base.Preconditions.checkArgument;

import io.gidwatch.http.SecretFile;
import io.gidwatch.http.WebAddress;
import java.net.URI;
import java.nio.file.Path;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** An entry of {@code feed.notify}. Its address is usually a secret, so no message repeats it. */
public final class WebhookSettings {
    /** What the receiver understands. */
    public enum Format {
        JSON,
        SLACK
    }

    public @Nullable Format format;
    public @Nullable String url;
    public @Nullable String urlFile;

    public void validate(String key) {
        checkArgument(format != null, "%s needs a format: slack or json", key);
        checkArgument((url == null) != (urlFile == null), "%s needs either url or url_file", key);
        checkArgument(url == null || WebAddress.isOne(url), "%s.url must be %s", key, WebAddress.FORM);
    }

    /** Only the feed needs the file, so {@link #validate} leaves it alone. */
    URI address(String key) {
        if (url != null) {
            return URI.create(url);
        }
        String text = SecretFile.read(key + ".url_file", Path.of(Objects.requireNonNull(urlFile)));
        checkArgument(WebAddress.isOne(text), "%s.url_file must hold %s", key, WebAddress.FORM);
        return URI.create(text);
    }
}
