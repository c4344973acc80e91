package io.gidwatch.watcher.network;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;

/** A made-up node, whose one interface has index 7. Its files are all of one age. */
record Node(Path root, String netdev) {
    Node write(String file, String text) {
        try {
            Path path = Path.of(root + file);
            Files.createDirectories(path.getParent());
            Files.setLastModifiedTime(Files.writeString(path, text.replace('|', '\n')), FileTime.fromMillis(0));
            return this;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    Node sysfs(String file, String text) {
        return write("/sys/class/net/" + netdev + "/" + file, text);
    }

    /** A folder in a file's place cannot be read even by root. */
    Node unreadable(String file) {
        return write(file + "/inside", "");
    }

    NetworkConfig read() {
        sysfs("ifindex", "7\n");
        return NetworkConfig.read(root, netdev);
    }

    /** Runs the remedy in bash, with /etc moved under the root, and returns what it asked of the manager. */
    String paste() throws IOException, InterruptedException {
        String script = "networkctl() { echo networkctl $@; }; nmcli() { echo nmcli $@; }; umask 077\n"
                + requireNonNull(read().remedy()).replace("/etc/", "etc/").indent(4);
        Process bash = new ProcessBuilder("bash", "-ec", script)
                .directory(root.toFile())
                .redirectErrorStream(true)
                .start();
        String output = new String(bash.getInputStream().readAllBytes(), UTF_8);
        assertThat(bash.waitFor()).as(output).isZero();
        return output.strip();
    }
}
