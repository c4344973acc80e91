package io.gidwatch.roce.check;

import org.jspecify.annotations.Nullable;

/**
 * One thing that a check has to say.
 *
 * @param message what was seen. It does not name the port, and may quote a dump
 * @param remedy what to do, perhaps in several lines; null if nothing
 */
public record Finding(
        Code code,
        Severity severity,
        String message,
        @Nullable String remedy) {
    public static Finding fault(Code code, String message, String remedy) {
        return new Finding(code, Severity.FAULT, message, remedy);
    }

    public static Finding warning(Code code, String message, String remedy) {
        return new Finding(code, Severity.WARNING, message, remedy);
    }

    public static Finding note(Code code, String message, @Nullable String remedy) {
        return new Finding(code, Severity.NOTE, message, remedy);
    }

    Finding as(Severity other) {
        return new Finding(code, other, message, remedy);
    }
}
