package io.gidwatch.roce.logs;

import io.gidwatch.roce.Gid;
import java.util.Optional;

/**
 * What a line says, without what differs between its repeats. Absent text is empty, and an absent number is -1.
 * Addresses stay text, since most messages are repeats that nobody looks at again.
 *
 * @param number the GID index, unless the kind says otherwise
 * @param local the GID of the end that logs
 * @param remote the GID of the other end
 * @param peer the address of the other end's control socket
 */
record Message(Kind kind, String device, int number, String local, String remote, String peer) {
    static Message of(Kind kind) {
        return of(kind, "", -1);
    }

    static Message of(Kind kind, String device, int number) {
        return new Message(kind, device, number, "", "", "");
    }

    Message as(Kind other) {
        return new Message(other, device, number, local, remote, peer);
    }

    Optional<Gid> localGid() {
        return Fields.gid(local);
    }

    Optional<Gid> remoteGid() {
        return Fields.gid(remote);
    }
}
