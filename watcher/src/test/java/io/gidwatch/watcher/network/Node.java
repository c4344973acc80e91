package io.gidwatch.watcher.network;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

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

    String paste() throws IOException, InterruptedException {
        return paste("echo 'link mlx5_0/1 lqpn 1 type GSI state RTS comm [ib_core]'");
    }

    /**
     * Runs the remedy in bash, with /etc moved under the root and this in place of {@code rdma}. Returns what it printed
     * or asked of the manager, followed by "failed" if it did.
     */
    String paste(String rdma) throws IOException, InterruptedException {
        String script = """
                for name in networkctl nmcli systemctl; do eval "$name() { echo $name \\$@; }"; done
                rdma() { %s; }
                umask 077
                %s""".formatted(
                rdma, requireNonNull(read().remedy()).replace("/etc/", "etc/").indent(4));
        Process bash = new ProcessBuilder("bash", "-c", script)
                .directory(root.toFile())
                .redirectErrorStream(true)
                .start();
        String output = new String(bash.getInputStream().readAllBytes(), UTF_8);
        return (output + (bash.waitFor() == 0 ? "" : "failed")).strip();
    }
}
