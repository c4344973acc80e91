package io.gidwatch.roce.dumps;

/** A file is no dump. The message is one line that names the file and the cause. */
public final class DumpException extends Exception {
    DumpException(String message) {
        super(message);
    }
}
