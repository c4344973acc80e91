package io.gidwatch.watcher.repair;

import io.gidwatch.schemas.PortName;
import io.gidwatch.watcher.profile.Profile;
import java.util.List;

/**
 * What came of one port.
 *
 * @param text sentences for an operator, which do not name the port
 * @param steps the plan, a line for each step; empty if none was made
 */
public record Outcome(PortName port, Result result, String text, List<String> steps) {
    public enum Result {
        /** Its job GID is at the baseline, or it has none. */
        HEALTHY,
        /** A dry run found a plan, and nothing in its way. */
        PLANNED,
        REPAIRED,
        /** Nothing was changed. */
        REFUSED,
        /** Every address and route is back, but the job GID is not at the baseline. */
        FAILED,
        /** Something is not back. The plan stays on disk, and the next repair tries again. */
        UNFINISHED;

        public boolean isFine() {
            return this == HEALTHY || this == PLANNED || this == REPAIRED;
        }
    }

    /** The text, after the port's name. */
    public String line() {
        return Profile.label(port) + ": " + text;
    }
}
