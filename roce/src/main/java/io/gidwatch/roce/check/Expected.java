package io.gidwatch.roce.check;

import io.gidwatch.roce.Choice;
import io.gidwatch.roce.Gid;
import io.gidwatch.roce.Subnet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What is known of a port besides its table.
 *
 * @param baseline where its job GID belongs
 * @param before the port in an earlier dump
 * @param subnet where the configuration says that the job GID's address lies
 * @param use what the configuration says of its use
 * @param choices the indexes that jobs are set to take on it
 */
public record Expected(
        @Nullable Baseline baseline,
        @Nullable Port before,
        @Nullable Subnet subnet,
        Use use,
        List<Choice> choices) {
    /** The index that a job GID should have, and its address if one has been seen there. */
    public record Baseline(int index, @Nullable Gid address) {}

    /** Whether a port must be up and have a job GID. */
    public enum Use {
        USED,
        UNUSED,
        UNKNOWN
    }

    Expected after(@Nullable Port earlier) {
        return new Expected(baseline, earlier, subnet, use, choices);
    }

    /** The choices that {@code --pin} makes: one, or none for null. */
    public static List<Choice> pin(@Nullable Integer index) {
        return index == null ? List.of() : List.of(new Choice(index, true, "--pin " + index));
    }
}
