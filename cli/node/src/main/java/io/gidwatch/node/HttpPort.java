package io.gidwatch.node;

import io.gidwatch.http.Endpoint;
import java.io.IOException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The option {@code --port}, as a picocli mixin. */
public final class HttpPort {
    public static final int OF_SERVER = 8470;
    public static final int OF_WATCHER = 8471;

    @Option(
            names = "--port",
            paramLabel = "N",
            description = "The HTTP port; 0 for any free one. Default: 8470 for a server, 8471 for a watcher.")
    private @Nullable Integer port;

    /** Throws {@link BadInputException} if the option names no port. */
    public void validate() {
        if (port != null && (port < 0 || port > 0xffff)) {
            throw new BadInputException("--port must be from 0 to 65535.");
        }
    }

    /** Starts to listen, as the configuration's {@code http:} says. */
    public Endpoint open(NodeConfig config, int usual) throws IOException {
        validate();
        try {
            return new Endpoint(config.cluster, config.http, port == null ? usual : port);
        } catch (IllegalArgumentException e) {
            throw new BadInputException(String.valueOf(e.getMessage()), e);
        }
    }
}
