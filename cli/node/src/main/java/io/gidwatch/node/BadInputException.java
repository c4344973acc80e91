package io.gidwatch.node;

/** Bad usage or unreadable input. The command prints the message and exits with status 2. */
public final class BadInputException extends RuntimeException {
    public BadInputException(String message) {
        super(message);
    }

    public BadInputException(String message, Throwable cause) {
        super(message, cause);
    }
}
