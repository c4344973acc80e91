package io.gidwatch.roce.logs;

import io.gidwatch.roce.Gid;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Every message that is known, by a phrase in it. Where a line holds several phrases, the first listed decides. */
final class Catalogue {
    /** Reads a line that holds the phrase. Null passes it on to the next phrase. */
    private interface Reading {
        @Nullable
        Message of(String text);
    }

    private static final List<String> PHRASES = new ArrayList<>();
    private static final List<Reading> READINGS = new ArrayList<>();

    static {
        // The RDMA stack.
        read(Verbs::modify, "ibv_modify_qp failed", "ibv_modify_qp() failed");
        read(text -> isChatter(text) ? null : Verbs.addressHandle(text), "ibv_create_ah(");
        read(Verbs::completion, "Got completion", "CQE ERROR", "CQE with error");
        read(Verbs::syndrome, "(synd 0x");
        read(text -> Verbs.queuePair(text, ""), "[rqpn 0x");
        read(Verbs::worded, "completion with error", "Process failed for slice");
        read(Verbs::event, "async event", "async error event", "async fatal event", "IB Async event");
        read(text -> text.contains("NET/") ? Verbs.event(text) : null, "GID table change", "unknown event type (18)");
        read(Verbs::resource, "ibv_reg_mr", "ibv_reg_dmabuf_mr", "ibv_create_cq", "ibv_create_qp");
        mean(Kind.DEVICE_REMOVED, "EVENT_DEVICE_REMOVAL");
        mean(Kind.RETRIES, "unhandled timeout error");
        read(
                text -> isChatter(text)
                        ? null
                        : Message.of(Kind.NO_GID, Fields.name(text, "dev="), Fields.number(text, "index=")),
                "ibv_query_gid(dev=");
        mean(Kind.NO_GID, "ncclIbRoceGetVersionNum", "Call to ibv_query_gid failed", "GID is NULL");

        // Mooncake.
        read(Verbs::handshake, "Failed to modify QP to RTR");
        mean(Kind.REFUSED, "Failed to modify QP to");
        read(text -> slot(Kind.NO_GID, text, "Device ", " GID "), " not available");
        read(text -> slot(Kind.NO_GID, text, "open device ", "with GID "), "Failed to open device");
        read(text -> Message.of(Kind.NO_GID, Fields.name(text, "found on"), -1), "No suitable GID");
        read(text -> slot(Kind.UNREAD_SLOT, text, " on ", "query GID "), "Failed to query GID");
        read(text -> slot(Kind.GID_FOUND, text, " on ", "gid index:"), "Find best gid index");

        // Causes outside the network.
        mean(Kind.NODE_FAILED, "DUE TO NODE FAILURE", "Node failure on");
        mean(Kind.STOPPED, "DUE TO TIME LIMIT", "DUE TO PREEMPTION");
        read(
                text -> isChatter(text) ? null : Message.of(Kind.OUT_OF_MEMORY),
                "CUDA out of memory",
                "HIP out of memory",
                "error: out of memory",
                "'out of memory'",
                "OutOfMemoryError",
                "Out Of Memory",
                "Out of memory: Kill",
                "oom-kill event",
                "oom_kill event",
                "OOMKilled",
                "std::bad_alloc");
        mean(Kind.MIXED_VERSIONS, "Mismatched NCCL version", "Mismatched RCCL version");
        mean(Kind.TRUNCATED, "Message truncated", "message truncated", "collective mismatch error");
        mean(Kind.ENFORCED, "mismatch enforced");
        mean(Kind.RECOMMENDED, "mismatch recommended");
        mean(Kind.SHARED_GPU, "Duplicate GPU detected");
        mean(Kind.SHARED_MEMORY, "failed to extend /dev/shm", "while creating shared memory");
        mean(Kind.NO_CHECKER_FILE, "cannot find config file at default paths", "CHECKER_CONFIG_FILE does not exist");
        mean(Kind.NO_INTERFACE, "no socket interface found");
        read(text -> text.contains("not found") ? loading(Kind.OLD_GLIBC, text) : null, "GLIBC_2.");
        read(text -> loading(Kind.NO_EXEC, text), "failed to map segment from shared object");
        read(text -> loading(Kind.NO_LIBRARY, text), "cannot open shared object file");
        read(
                text -> isChatter(text) ? null : Message.of(Kind.GPU_ERROR),
                "CUDA error: ",
                "HIP error: ",
                "Cuda failure",
                "CUDA failure",
                "HIP failure",
                "uncorrectable ECC");
        mean(Kind.SIGNAL, "Segmentation fault", "(SIGSEGV)", "(SIGBUS)", "Bus error", "exitcode: -11)");
        mean(Kind.KILLED, "(SIGKILL)", "exitcode: -9)", "signal 9 (Killed)");
        read(text -> text.contains("srun: error") ? Message.of(Kind.KILLED) : null, ": Killed");

        // Settings and addresses.
        read(text -> setting(text, "GID_INDEX set by environment to"), "GID_INDEX set by environment to");
        read(text -> setting(text, "_GID_INDEX="), "_GID_INDEX=");
        mean(Kind.SEARCH_SETTING, "NCCL_IB_ADDR_FAMILY", "NCCL_IB_ADDR_RANGE");
        read(text -> address(text, "; OOB "), "]; OOB ", " ; OOB ", "RoCE; OOB ");
        read(text -> address(text, "Using "), "Bootstrap : Using", "Bootstrap: Using");
        read(Catalogue::reversedGid, "FFFF0000)", " (80FE/");
        read(text -> Message.of(Kind.RANK, "", Fields.number(text, " nranks ")), "- Init START", "- Init COMPLETE");
        read(text -> Message.of(Kind.RANK, "", Integer.MAX_VALUE), "rank      : ");

        // Notes. A missing CollNet plugin and a missing newer tuner symbol are harmless, and so are not here.
        mean(Kind.SOCKETS, "Using network Socket");
        mean(Kind.NO_DEVICE, "No device found");
        mean(Kind.NO_PROVIDER, "couldn't open config directory");
        read(text -> text.contains("libnccl-net") ? Message.of(Kind.NO_PLUGIN) : null, "Could not find");
        mean(Kind.NOT_GIB, "Using network IB");
        mean(Kind.NO_TUNER, "internal tuner", "No NCCL_TUNER_CONFIG_PATH");
        read(text -> text.contains("using default") ? Message.of(Kind.IGNORED_VALUE) : null, "Invalid value");
        mean(Kind.DUMP, "n_gids_found=", "hca_id:");

        // What is left of the failures.
        mean(Kind.TIMEOUT, "collective operation timeout", "watchdog got stuck", "Endpoint timeout");
        mean(Kind.PEER_GONE, "remote process exited", "ncclRemoteError");
        read(
                text -> isChatter(text) ? null : Message.of(Kind.PEER_GONE),
                "Connection closed by",
                "Connection reset by");
        mean(
                Kind.LIBRARY_ERROR,
                "NCCL error",
                "NCCL failure",
                "ncclSystemError",
                "ncclInternalError",
                "UCX  ERROR",
                "UCX ERROR",
                "Unable to Connect the HCA");
        mean(
                Kind.EXITED,
                "srun: error",
                "failed (exitcode",
                "MPI_ABORT was invoked",
                "terminate called",
                "(core dumped)");
        read(Catalogue::warning, "NCCL WARN");
        read(Catalogue::exception, "Error: ", "Exception: ", "AssertionError");
        read(Catalogue::version, "NCCL version", "RCCL version");
        mean(Kind.GIB, "NET/gIB", "/usr/local/gib", "SHIMNET");
    }

    private static final Phrases FINDER = new Phrases(PHRASES);

    private Catalogue() {}

    private static void read(Reading reading, String... phrases) {
        for (String phrase : phrases) {
            PHRASES.add(phrase);
            READINGS.add(reading);
        }
    }

    private static void mean(Kind kind, String... phrases) {
        Message message = Message.of(kind);
        read(text -> message, phrases);
    }

    /** A message, and where its phrase starts. */
    record Found(Message message, int at) {}

    static @Nullable Found find(String text) {
        BitSet phrases = FINDER.in(text);
        for (int i = phrases == null ? -1 : phrases.nextSetBit(0);
                phrases != null && i >= 0;
                i = phrases.nextSetBit(i + 1)) {
            Message message = READINGS.get(i).of(text);
            if (message != null) {
                return new Found(message, text.indexOf(PHRASES.get(i)));
            }
        }
        return null;
    }

    /** Whether the program itself thinks the line no failure. */
    private static boolean isChatter(String text) {
        return Fields.hasAny(text, "INFO", "DEBUG", "DIAG", "WARNING", "Warning", "etrying");
    }

    private static @Nullable Message slot(Kind kind, String text, String deviceKey, String indexKey) {
        return text.contains(indexKey) && Fields.hasAny(text, "GID", "gid")
                ? Message.of(kind, Fields.name(text, deviceKey), Fields.number(text, indexKey))
                : null;
    }

    /** NCCL and the frameworks try many libraries that they can do without. */
    private static Message loading(Kind failure, String text) {
        if (isChatter(text) || Fields.hasAny(text, "Could not load dynamic library", "ignored", "NCCL WARN")) {
            return Message.of(
                    text.contains("ccl-net")
                            ? Kind.NO_PLUGIN
                            : text.contains("ccl-tuner") ? Kind.NO_TUNER : Kind.OPTIONAL_LIBRARY);
        }
        return Message.of(failure);
    }

    private static @Nullable Message setting(String text, String key) {
        int index = Fields.number(text, key);
        return index < 0 ? null : Message.of(Kind.PIN, "", index);
    }

    /** {@code INTERFACE:ADDRESS<PORT>} after the key. */
    private static Message address(String text, String key) {
        String address = Fields.address(text, text.indexOf(':', Fields.after(text, key)) + 1);
        return new Message(Kind.ADDRESS, "", -1, address, "", "");
    }

    /** {@code GID 3 (0/A20B570AFFFF0000)}: the two halves, each printed as a little-endian number. */
    private static @Nullable Message reversedGid(String text) {
        int open = text.indexOf(" (", Math.max(0, text.indexOf(" GID ")));
        String high = open < 0 ? "" : Fields.address(text, open + 2);
        String low = open < 0 ? "" : Fields.address(text, open + 3 + high.length());
        if (!text.contains(" qpn ") || !isHalf(high) || !isHalf(low)) {
            return null;
        }
        Gid gid = new Gid(
                Long.reverseBytes(Long.parseUnsignedLong(high, 16)),
                Long.reverseBytes(Long.parseUnsignedLong(low, 16)));
        return new Message(Kind.ADDRESS, "", Fields.number(text, " GID "), gid.toString(), "", "");
    }

    private static boolean isHalf(String hex) {
        return !hex.isEmpty() && hex.length() <= 16 && !Fields.hasAny(hex, ".", ":");
    }

    private static @Nullable Message version(String text) {
        int at = Fields.after(text, "CCL version");
        at += text.startsWith(": ", at) ? 2 : 0;
        int minor = text.startsWith("2.", at) ? Fields.number(text, at + 2, 10) : -1;
        return minor < 0 ? null : Message.of(Kind.VERSION, "", 200 + minor);
    }

    private static Message warning(String text) {
        if (Fields.hasAny(text, "socket", "Socket", "Connect to") && !text.contains("etrying")) {
            return Message.of(Kind.PEER_GONE);
        }
        boolean failed = Fields.hasAny(text, " failed", "Error", " error") && !text.contains("etrying");
        return Message.of(failed ? Kind.LIBRARY_ERROR : Kind.WARNING);
    }

    /** The last line of a Python traceback. One that speaks of other processes is not where the trouble began. */
    private static @Nullable Message exception(String text) {
        int word = text.indexOf("Error");
        word = word < 0 ? text.indexOf("Exception") : word;
        int start = Fields.nameStart(text, word);
        String before = text.substring(0, start).stripTrailing();
        boolean opensTheLine = before.isEmpty() || !Character.isLowerCase(before.charAt(before.length() - 1));
        boolean bareError = start == word && text.startsWith("Error", word);
        if (bareError || !opensTheLine || isChatter(before) || Fields.hasAny(before, "WARN", "ailed", "gnor")) {
            return null;
        }
        String said = text.substring(start).toLowerCase(Locale.ROOT);
        if (Fields.hasAny(said, "timeout", "timed out")) {
            return Message.of(Kind.TIMEOUT);
        } else if (Fields.hasAny(said, "nccl", "rccl", "ucx", "mooncake", "transfer", "rdma", "distbackend")) {
            return Message.of(Kind.LIBRARY_ERROR);
        } else if (Fields.hasAny(said, "connection", "broken pipe", "gloo", "distnetwork", "diststore", "rendezvous")) {
            return Message.of(Kind.PEER_GONE);
        }
        boolean relayed = Fields.hasAny(
                said,
                "childfailed",
                "signalexception",
                "calledprocess",
                "processexited",
                "processraised",
                "died",
                "dead",
                "engine");
        return Message.of(relayed ? Kind.EXITED : Kind.EXCEPTION);
    }
}
