package io.gidwatch.feed;

import static com.google.common.base.Preconditions.checkArgument;

import io.gidwatch.feed.notify.WebhookSettings;
import io.gidwatch.http.WebAddress;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The {@code feed:} section of the configuration. */
public final class FeedSettings {
    /** Over a year, so that an annual review finds all of it. */
    public Duration retention = Duration.ofDays(400);

    /** The page's address as people reach it, for the links in notifications. */
    public @Nullable String pageUrl;

    /** By a name of the site's choosing. */
    public Map<String, WebhookSettings> notify = new LinkedHashMap<>();

    public void validate() {
        checkArgument(
                retention.compareTo(Duration.ofDays(35)) >= 0,
                "feed.retention must be at least 35d, which is how long Kafka keeps the records");
        checkArgument(pageUrl == null || WebAddress.isOne(pageUrl), "feed.page_url must be %s", WebAddress.FORM);
        notify.forEach((name, webhook) -> {
            checkArgument(
                    name.matches("[A-Za-z0-9_-]{1,40}"),
                    "feed.notify.%s must have a name of 1 to 40 letters, digits, '-' or '_'",
                    name);
            webhook.validate("feed.notify." + name);
        });
    }
}
