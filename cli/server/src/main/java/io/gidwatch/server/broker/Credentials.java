package io.gidwatch.server.broker;

import java.io.IOException;
import java.io.Reader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.util.HexFormat;
import java.util.Properties;
import org.apache.kafka.common.Uuid;

/** What the embedded broker makes up on its first start and keeps, so that nodes' configurations stay valid. */
record Credentials(String clusterId, String serverPassword, String nodePassword) {
    static final String SERVER = "server";
    static final String NODE = "node";

    private static final String VERSION = "1";
    private static final String LOGIN = "org.apache.kafka.common.security.plain.PlainLoginModule required";

    static Credentials loadOrCreate(Path file) throws IOException {
        if (!Files.exists(file)) {
            PrivateFile.write(
                    file,
                    "version=%s\ncluster.id=%s\nserver.password=%s\nnode.password=%s\n"
                            .formatted(VERSION, Uuid.randomUuid(), password(), password()));
        }
        Properties stored = new Properties();
        try (Reader reader = Files.newBufferedReader(file)) {
            stored.load(reader);
        }
        String clusterId = stored.getProperty("cluster.id");
        String server = stored.getProperty("server.password");
        String node = stored.getProperty("node.password");
        if (!VERSION.equals(stored.getProperty("version")) || clusterId == null || server == null || node == null) {
            throw new IOException(file + " is damaged, or was written by a later gidwatch");
        }
        return new Credentials(clusterId, server, node);
    }

    private static String password() {
        byte[] random = new byte[24];
        new SecureRandom().nextBytes(random);
        return HexFormat.of().formatHex(random);
    }

    String serverLogin() {
        return login(SERVER, serverPassword) + ";";
    }

    String nodeLogin() {
        return login(NODE, nodePassword) + ";";
    }

    /** For the listeners on loopback, which admit only the server. */
    String admitServer() {
        return "%s user_%s=\"%s\";".formatted(login(SERVER, serverPassword), SERVER, serverPassword);
    }

    /** For the listener on the network, which admits only nodes. */
    String admitNodes() {
        return "%s user_%s=\"%s\";".formatted(LOGIN, NODE, nodePassword);
    }

    private static String login(String user, String password) {
        return "%s username=\"%s\" password=\"%s\"".formatted(LOGIN, user, password);
    }

    @Override
    public String toString() {
        return "Credentials of " + clusterId;
    }
}
