package io.gidwatch.watcher.profile;

import io.gidwatch.schemas.PortName;
import org.jspecify.annotations.Nullable;

/** One setting of one port, held against the profile. Values are spelled as in the configuration. */
public sealed interface Comparison {
    /** Null for {@link Setting#PORT_COUNT}. */
    @Nullable
    PortName port();

    Setting setting();

    record AsExpected(@Nullable PortName port, Setting setting, String value) implements Comparison {}

    /** The remedy is one or more whole sentences. */
    record Differs(@Nullable PortName port, Setting setting, String expected, String found, String remedy)
            implements Comparison {
        /** For example, "mtu is 1500 instead of 9000". */
        public String what() {
            return "%s is %s instead of %s".formatted(setting.key(), found, expected);
        }
    }

    /** The reason is a clause that names no port, such as "the port is down". */
    record NotChecked(@Nullable PortName port, Setting setting, String why) implements Comparison {}
}
