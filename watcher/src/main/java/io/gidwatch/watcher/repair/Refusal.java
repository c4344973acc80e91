package io.gidwatch.watcher.repair;

import io.gidwatch.roce.Printable;
import io.gidwatch.watcher.kernel.Census.Holding;
import java.util.List;

/** Why a port is left as it is. The message says what to do about it. */
final class Refusal extends Exception {
    private final List<Holding> holders;
    private final boolean hopeless;

    private Refusal(String message, List<Holding> holders, boolean hopeless) {
        // Processes and interfaces are named by others.
        super(Printable.line(message), null, false, false);
        this.holders = holders;
        this.hopeless = hopeless;
    }

    /** Something is in the way that may go, or that a person can see to. */
    static Refusal because(String reason) {
        return new Refusal(reason, List.of(), false);
    }

    static Refusal heldBy(List<Holding> holders, String reason) {
        return new Refusal(reason, holders, false);
    }

    /** Nothing is in the way, but no order of the addresses gives the baseline. */
    static Refusal hopeless(String reason) {
        return new Refusal(
                reason + " Reboot the node, or take the present layout with: gidwatch accept", List.of(), true);
    }

    String reason() {
        return String.valueOf(getMessage());
    }

    List<Holding> holders() {
        return holders;
    }

    boolean isHopeless() {
        return hopeless;
    }
}
