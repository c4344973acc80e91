package io.gidwatch.node;

/** A fault, or a refusal to do what was asked. The command prints the message and exits with status 1. */
public final class RefusalException extends RuntimeException {
    public RefusalException(String message) {
        super(message);
    }

    public RefusalException(String message, Throwable cause) {
        super(message, cause);
    }
}
