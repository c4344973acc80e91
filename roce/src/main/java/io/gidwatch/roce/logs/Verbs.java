package io.gidwatch.roce.logs;

import io.gidwatch.roce.Gid;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Reads the messages in which NCCL, RCCL, gIB, UCX and Mooncake pass on what the RDMA stack told them. */
final class Verbs {
    private static final int ENOMEM = 12;
    private static final int ENODEV = 19;
    private static final int EINVAL = 22;
    private static final int ENODATA = 61;
    private static final int ENETUNREACH = 101;
    private static final int ETIMEDOUT = 110;
    private static final int EHOSTUNREACH = 113;

    private static final List<Map.Entry<String, Integer>> ERRNO_TEXTS = List.of(
            Map.entry("No data available", ENODATA),
            Map.entry("Invalid argument", EINVAL),
            Map.entry("Connection timed out", ETIMEDOUT),
            Map.entry("No such device", ENODEV),
            Map.entry("Network is unreachable", ENETUNREACH),
            Map.entry("No route to host", EHOSTUNREACH),
            Map.entry("Cannot allocate memory", ENOMEM));

    /** Parts of the names of completion statuses, in lower case, for messages that give no number. */
    private static final List<Map.Entry<String, Integer>> STATUS_TEXTS = List.of(
            Map.entry("rnr", 13),
            Map.entry("retry count", 12),
            Map.entry("retry_exc", 12),
            Map.entry("flush", 5),
            Map.entry("local protection", 4),
            Map.entry("remote access", 10),
            Map.entry("remote invalid", 9),
            Map.entry("remote op", 11),
            Map.entry("local length", 1));

    /** The completion status of each mlx5 syndrome. */
    private static final Map<Integer, Integer> SYNDROMES =
            Map.of(0x15, 12, 0x05, 5, 0x16, 13, 0x13, 10, 0x12, 9, 0x14, 11, 0x22, 16, 0x01, 1, 0x04, 4, 0x06, 6);

    private Verbs() {}

    /** NCCL's {@code ibv_modify_qp}. Before 2.24 it gives the error alone. */
    static Message modify(String text) {
        if (text.contains("retrying")) {
            return Message.of(Kind.SLOW_CONNECTION);
        }
        int localGid = text.lastIndexOf("local GID ");
        Message ends = new Message(
                Kind.REFUSED,
                Fields.name(text, "on dev "),
                Fields.number(text, "GID index "),
                localGid < 0 ? "" : Fields.address(text, localGid + "local GID ".length()),
                Fields.address(text, "remote GID "),
                "");
        // Only the step to RTR looks at GIDs, and on InfiniBand, where the index is -1, not even that.
        boolean noGid = text.contains("GID index -1") && errno(text) == EINVAL;
        return noGid || Fields.hasAny(text, "next state INIT", "next state RTS") ? ends : connecting(ends, errno(text));
    }

    /** UCX's {@code ibv_create_ah}. Without a {@code dgid} the port is InfiniBand, and no GID was used. */
    static Message addressHandle(String text) {
        int failed = text.lastIndexOf(" failed");
        String device = failed < 0 ? "" : text.substring(Fields.nameStart(text, failed), failed);
        Message ends = queuePair(text, device).as(Kind.REFUSED);
        return ends.remote().isEmpty() ? ends : connecting(ends, errno(text));
    }

    /** Mooncake's step to RTR. It names no GID, and a wrong MTU gives errno 22 as well. */
    static Message handshake(String text) {
        Message message = connecting(Message.of(Kind.REFUSED), errno(text));
        return message.kind() == Kind.INVALID ? message.as(Kind.REFUSED) : message;
    }

    static Message queuePair(String text, String device) {
        return new Message(
                Kind.QUEUE_PAIR, device, Fields.number(text, "sgid_index="), "", Fields.address(text, "dgid="), "");
    }

    /** Names the failure to connect two ends. What the GIDs show counts for more than the errno, which may be -1. */
    static Message connecting(Message ends, int errno) {
        Gid local = ends.localGid().orElse(null);
        Gid remote = ends.remoteGid().orElse(null);
        if (errno == ENODATA || (local != null && local.isEmpty())) {
            return ends.as(Kind.EMPTY_SLOT);
        } else if (remote != null && remote.isEmpty()) {
            return ends.as(Kind.PEER_EMPTY);
        } else if (local != null
                && remote != null
                && (local.isIpv4() != remote.isIpv4() || local.isLinkLocal() != remote.isLinkLocal())) {
            return ends.as(Kind.MIXED_ADDRESSES);
        }
        return ends.as(
                switch (errno) {
                    case ENODEV -> Kind.FOREIGN_GID;
                    case ETIMEDOUT, ENETUNREACH, EHOSTUNREACH -> Kind.NO_PATH;
                    case EINVAL ->
                        local != null
                                ? Kind.REFUSED
                                : remote != null && remote.isRoutable() ? Kind.BAD_INDEX : Kind.INVALID;
                    default -> Kind.REFUSED;
                });
    }

    /** A failed call that makes or registers something. */
    static Message resource(String text) {
        if (!text.contains("failed") || Fields.hasAny(text, "NCCL INFO", "UCX  DEBUG", "UCX  DIAG")) {
            return Message.of(Kind.WARNING);
        }
        return Message.of(
                errno(text) == ENOMEM
                        ? Kind.MEMORY_LOCK
                        : text.contains("ibv_reg_") ? Kind.REGISTRATION : Kind.LIBRARY_ERROR);
    }

    private static int errno(String text) {
        int number = Math.max(Fields.number(text, "failed with "), Fields.number(text, "errno "));
        return number > 0 ? number : lookUp(ERRNO_TEXTS, text);
    }

    /** A completion with an error, in any version of NCCL's words. */
    static Message completion(String text) {
        int at = Fields.after(text, "status=");
        int status = at < 0 ? Fields.number(text, "with error ") : Fields.number(text, at, 10);
        if (at >= 0 && status < 0) {
            status = Fields.number(text, at + Fields.name(text, at).length() + 1, 10);
        }
        int remote = Fields.after(text, "remoteGids");
        return new Message(
                status < 0 ? namedStatus(text) : status(status),
                Fields.name(text, " hca "),
                -1,
                Fields.address(text, "localGid"),
                Fields.address(text, remote < 0 ? Fields.after(text, "remoteGid") : remote),
                Fields.address(text, "from peer "));
    }

    /** UCX's {@code TEXT on DEV:PORT/RoCE (synd 0xS ...)}. The text differs between versions; the number does not. */
    static Message syndrome(String text) {
        int syndrome = Fields.number(text, Fields.after(text, "(synd 0x"), 16);
        int on = text.lastIndexOf(" on ", text.indexOf("(synd 0x"));
        return Message.of(
                status(SYNDROMES.getOrDefault(syndrome, syndrome == 0x11 ? 8 : -1)),
                on < 0 ? "" : Fields.name(text, on + " on ".length()),
                -1);
    }

    /** UCX's verbs transport and Mooncake give the status in words. */
    static Message worded(String text) {
        return new Message(
                namedStatus(text),
                Fields.name(text, "local_nic:"),
                -1,
                "",
                Fields.address(text, "dgid="),
                Fields.name(text, "peer_nic:"));
    }

    private static Kind namedStatus(String text) {
        return status(lookUp(STATUS_TEXTS, text.toLowerCase(Locale.ROOT)));
    }

    /** By its number in {@code ibv_wc_status}. */
    static Kind status(int status) {
        return switch (status) {
            case 12 -> Kind.RETRIES;
            case 5 -> Kind.FLUSHED;
            case 4 -> Kind.LOCAL_PROTECTION;
            case 10 -> Kind.REMOTE_ACCESS;
            case 13 -> Kind.NOT_READY;
            case 1, 6, 8, 9, 11, 16 -> Kind.BAD_REQUEST;
            default -> Kind.BAD_COMPLETION;
        };
    }

    /** An asynchronous event. NCCL 2.23 to 2.27 have no name for a GID change, which is number 18. */
    static Message event(String text) {
        Kind kind;
        if (Fields.hasAny(text, "GID table change", "unknown event type (18)")) {
            kind = Kind.GID_CHANGE;
        } else if (text.contains("port error")) {
            kind = Kind.PORT_DOWN;
        } else if (text.contains("port active")) {
            kind = Kind.PORT_UP;
        } else if (Fields.hasAny(text, "access violation", "invalid request")) {
            kind = Kind.BAD_REQUEST;
        } else if (Fields.hasAny(text, "local catastrophic error", "device fatal")) {
            kind = Kind.DEVICE_FATAL;
        } else {
            kind = Fields.hasAny(text, "async fatal event", "catastrophic") ? Kind.BAD_COMPLETION : Kind.WARNING;
        }
        return Message.of(kind, eventDevice(text), -1);
    }

    /** UCX says {@code on DEV:}, and NCCL, from 2.20, {@code NET/IB : DEV:PORT}. */
    private static String eventDevice(String text) {
        if (text.contains("IB Async event on")) {
            return Fields.name(text, "IB Async event on");
        }
        int colon = text.indexOf(": ", Math.max(0, text.indexOf("NET/")));
        String name = colon < 0 ? "" : Fields.name(text, colon + 2);
        return text.startsWith(":", colon + 2 + name.length()) ? name : "";
    }

    private static int lookUp(List<Map.Entry<String, Integer>> names, String text) {
        for (Map.Entry<String, Integer> name : names) {
            if (text.contains(name.getKey())) {
                return name.getValue();
            }
        }
        return -1;
    }
}
