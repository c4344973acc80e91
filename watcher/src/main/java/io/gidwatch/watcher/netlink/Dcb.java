package io.gidwatch.watcher.netlink;

import static io.gidwatch.watcher.libc.Libc.C;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.gidwatch.watcher.libc.Libc;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * An interface's data center bridging settings. Asking for them takes no privilege.
 *
 * <pre>
 * struct dcbmsg    0 family | 1 command | 2 padding | 4 attributes
 * struct ieee_pfc  0 capacity | 1 a bit for each priority that is on | ...
 * struct dcb_app   0 selector | 1 priority | 2 protocol
 * </pre>
 *
 * @param pfc the priorities with flow control; null if the driver does not say
 * @param mapsDscp whether the application table gives some DSCP a priority
 */
public record Dcb(@Nullable List<Integer> pfc, boolean mapsDscp) {
    public static final int PRIORITIES = 8;

    private static final int NETLINK_ROUTE = 0;
    private static final int NLMSG_ERROR = 2;
    private static final int NLM_F_REQUEST = 0x1;
    private static final int RTM_GETDCB = 78;
    private static final int EOPNOTSUPP = 95;

    private static final int COMMAND = 1;
    private static final int FIXED_BYTES = 4;
    private static final int IEEE_GET = 21;
    private static final int IFNAME = 1;
    private static final int IEEE = 13;
    private static final int IEEE_PFC = 2;
    private static final int PFC_ENABLED = 1;
    private static final int APP_TABLE = 3;
    private static final int SELECTOR_DSCP = 5;

    /** An entry of the application table is an attribute of 4 bytes of header and 4 of struct dcb_app. */
    private static final int APP_BYTES = 8;

    private static final int APP_SELECTOR = 4;

    /** Empty if the driver or the kernel has no DCB. */
    public static Optional<Dcb> read(String netdev) throws IOException {
        byte[] question = new Message(RTM_GETDCB, NLM_F_REQUEST, request(netdev)).encode();
        try (NetlinkSocket socket = new NetlinkSocket(NETLINK_ROUTE, 0)) {
            Libc.check("writing to netlink", C.send(socket.descriptor(), question, question.length, 0));
            ByteBuffer answer = socket.receive();
            return decode(answer == null ? List.of() : Message.split(answer));
        }
    }

    static ByteBuffer request(String netdev) {
        byte[] name = (netdev + '\0').getBytes(UTF_8);
        int length = Integer.BYTES + name.length;
        return Message.buffer(FIXED_BYTES + Message.padded(length))
                .put(COMMAND, (byte) IEEE_GET)
                .putChar(FIXED_BYTES, (char) length)
                .putChar(FIXED_BYTES + Character.BYTES, (char) IFNAME)
                .put(FIXED_BYTES + Integer.BYTES, name);
    }

    static Optional<Dcb> decode(List<Message> answer) throws IOException {
        if (answer.isEmpty() || answer.get(0).payload().limit() < FIXED_BYTES) {
            throw new IOException("the kernel did not answer a DCB request");
        }
        Message message = answer.get(0);
        if (message.type() == NLMSG_ERROR) {
            int errno = -message.payload().getInt(0);
            if (errno == EOPNOTSUPP) {
                return Optional.empty();
            }
            throw Libc.failure("the kernel refused a DCB request", errno);
        }
        Attributes ieee = message.attributes(FIXED_BYTES).nested(IEEE);
        byte[] pfc = ieee.bytes(IEEE_PFC);
        byte[] apps = ieee.bytes(APP_TABLE);
        return Optional.of(new Dcb(
                pfc.length <= PFC_ENABLED
                        ? null
                        : IntStream.range(0, PRIORITIES)
                                .filter(priority -> (pfc[PFC_ENABLED] & (1 << priority)) != 0)
                                .boxed()
                                .toList(),
                IntStream.range(0, apps.length / APP_BYTES)
                        .anyMatch(app -> apps[app * APP_BYTES + APP_SELECTOR] == SELECTOR_DSCP)));
    }
}
