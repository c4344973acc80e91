package io.gidwatch.node;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;

/** Who runs this command, and where. */
public final class Who {
    private Who() {}

    /** {@code user@host}, for the record of a steering command. Under sudo it is the user who called sudo. */
    public static String runsThis() {
        return user(System.getProperty("user.name"), System.getenv()) + "@" + host();
    }

    static String user(String account, Map<String, String> environment) {
        String caller = environment.getOrDefault("SUDO_USER", "");
        return caller.isBlank() ? account : caller;
    }

    /** The short host name. It is asked of the kernel, since DNS may be as broken as the network. */
    public static String host() {
        try {
            String name = String.join("", Files.readAllLines(Path.of("/proc/sys/kernel/hostname")));
            return name.split("\\.", 2)[0];
        } catch (IOException notLinux) {
            return "localhost";
        }
    }
}
