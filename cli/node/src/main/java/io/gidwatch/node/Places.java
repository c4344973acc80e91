package io.gidwatch.node;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options {@code --config} and {@code --data}, as a picocli mixin. */
public final class Places {
    private static final Path SYSTEM_CONFIG = Path.of("/etc/gidwatch/gidwatch.yaml");

    @Option(
            names = "--config",
            paramLabel = "FILE",
            description = "The configuration. Default: /etc/gidwatch/gidwatch.yaml, if it exists.")
    private @Nullable Path config;

    @Option(
            names = "--data",
            paramLabel = "DIR",
            description = "Where state is kept. Default: /var/lib/gidwatch for root, else ~/.local/state/gidwatch.")
    private @Nullable Path data;

    /** The file in use; null if there is none and every setting has its default. */
    public @Nullable Path configFile() {
        // A file that we may not even look for is reported as unreadable, not taken for absent.
        return config != null ? config : Files.notExists(SYSTEM_CONFIG) ? null : SYSTEM_CONFIG;
    }

    /** The configuration, validated. */
    public <T extends NodeConfig> T config(Class<T> type) {
        Path file = configFile();
        return file == null ? ConfigFile.defaults(type) : ConfigFile.read(file, type);
    }

    /** The data folder, which may not exist yet. */
    public Path data() {
        return data != null
                ? data
                : defaultData(System.getProperty("user.name"), System.getProperty("user.home"), System.getenv());
    }

    static Path defaultData(String user, String home, Map<String, String> environment) {
        if (user.equals("root")) {
            return Path.of("/var/lib/gidwatch");
        }
        Path state = Path.of(environment.getOrDefault("XDG_STATE_HOME", ""));
        return state.isAbsolute()
                ? state.resolve("gidwatch")
                : Path.of(environment.getOrDefault("HOME", home), ".local", "state", "gidwatch");
    }
}
