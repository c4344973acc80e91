package io.gidwatch.server.running;

import io.gidwatch.node.BadInputException;
import picocli.CommandLine.Option;

/** The option {@code --port}, as a picocli mixin. */
final class HttpPort {
    @Option(
            names = "--port",
            paramLabel = "N",
            description = "The feed's HTTP port, on loopback; 0 for any free one. Default: 8470.")
    private int port = 8470;

    int get() {
        if (port < 0 || port > 0xffff) {
            throw new BadInputException("--port must be from 0 to 65535.");
        }
        return port;
    }
}
