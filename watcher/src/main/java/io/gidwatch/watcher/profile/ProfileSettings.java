package io.gidwatch.watcher.profile;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.collect.ImmutableMap;
import io.gidwatch.schemas.Slot;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** {@code watcher.profile}: how many compute ports a node should have, and what each should look like. */
public final class ProfileSettings extends Expected {
    private static final Map<String, ProfileSettings> SHIPPED =
            ImmutableMap.of("a3-ultra", googleCloud(8), "a4", googleCloud(8), "a4x", googleCloud(4));

    /** A shipped profile, which gives whatever this one leaves out. */
    public @Nullable String base;

    public @Nullable Integer portCount;

    public ProfileSettings() {}

    /** For the short form, {@code profile: a4}. */
    public ProfileSettings(String base) {
        this.base = base;
    }

    /** docs/profiles.md has the source of each value. */
    private static ProfileSettings googleCloud(int ports) {
        ProfileSettings profile = new ProfileSettings();
        profile.portCount = ports;
        profile.gids = List.of(Slot.ANY, Slot.ANY, Slot.IPV4, Slot.IPV4);
        profile.linkLayer = LinkLayer.ETHERNET;
        profile.mtu = 8896;
        return profile;
    }

    @Override
    public void validate(String key) {
        checkArgument(
                base == null || shipped() != null,
                "%s names no shipped profile: '%s' is not one of %s",
                key,
                base,
                String.join(", ", SHIPPED.keySet()));
        checkRange(key + ".port_count", portCount, 1, 1024);
        super.validate(key);
    }

    @Override
    Map<Setting, String> values() {
        ProfileSettings shipped = shipped();
        Map<Setting, String> values = shipped == null ? new EnumMap<>(Setting.class) : shipped.values();
        values.putAll(super.values());
        if (portCount != null) {
            values.put(Setting.PORT_COUNT, portCount.toString());
        }
        return values;
    }

    private @Nullable ProfileSettings shipped() {
        return base == null
                ? null
                : SHIPPED.get(base.strip().toLowerCase(Locale.ROOT).replaceAll("[_ ]", "-"));
    }
}
