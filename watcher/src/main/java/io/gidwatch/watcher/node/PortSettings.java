package io.gidwatch.watcher.node;

import static com.google.common.base.Preconditions.checkArgument;

import io.gidwatch.roce.Subnet;
import io.gidwatch.schemas.Role;
import io.gidwatch.watcher.profile.Expected;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One entry of {@code watcher.ports}. What is left null is learned. */
public final class PortSettings {
    public @Nullable Role role;

    /** The index that the job GID should have. */
    public @Nullable Integer gidIndex;

    /** The job GID's address, or a subnet that holds it. */
    public @Nullable String address;

    /** What the port should look like, over and above {@code watcher.profile}. */
    public @Nullable Expected expect;

    void validate(String key) {
        if (expect != null) {
            expect.validate(key + ".expect");
        }
        checkArgument(
                gidIndex == null || (gidIndex >= 0 && gidIndex <= 0xffff), "%s.gid_index must be from 0 to 65535", key);
        checkArgument(
                address == null || subnet().isPresent(),
                "%s.address must be an address or a subnet such as 10.200.0.0/16, not '%s'",
                key,
                address);
    }

    public Optional<Subnet> subnet() {
        return Optional.ofNullable(address)
                .map(text -> text.contains("/") ? text : text + (text.contains(":") ? "/128" : "/32"))
                .flatMap(Subnet::parse);
    }

    PortSettings orElse(PortSettings other) {
        PortSettings merged = new PortSettings();
        merged.role = role != null ? role : other.role;
        merged.gidIndex = gidIndex != null ? gidIndex : other.gidIndex;
        merged.address = address != null ? address : other.address;
        return merged;
    }
}
