package io.gidwatch.watcher.profile;

import java.util.Locale;

/** What a profile can state. docs/profiles.md says where each is read. */
public enum Setting {
    /** The only one that is about the whole node. */
    PORT_COUNT,
    GIDS,
    LINK_LAYER,
    RATE_GBPS,
    MTU,
    ECN,
    CNP_DSCP,
    CNP_PRIORITY,
    PFC,
    TRUST,
    TOS;

    /** Its key in the configuration, which is also its name in messages. */
    public String key() {
        return name().toLowerCase(Locale.ROOT);
    }
}
