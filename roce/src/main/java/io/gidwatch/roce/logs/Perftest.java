package io.gidwatch.roce.logs;

import com.google.common.base.Splitter;
import io.gidwatch.roce.Gid;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Reads the output of {@code ib_write_bw} and its kin. Their errors name nothing: the device and the GIDs stand in the
 * header above, and the host at most in a shell prompt.
 */
final class Perftest {
    private static final Pattern PROMPT = Pattern.compile("@([\\w.-]{1,64})[ :][^#$]{0,200}[#$] ");
    private static final Pattern DEVICE = Pattern.compile("Device\\s+: (\\w{1,64})");
    private static final Pattern INDEX = Pattern.compile("G(?:ID|id) index\\s*: (\\d{1,4})");
    private static final Pattern INFINIBAND = Pattern.compile("Link type\\s*: IB");
    private static final Pattern GID = Pattern.compile("GID: ((?:\\d{1,3}:){15}\\d{1,3})");
    private static final Phrases OPENINGS = new Phrases(List.of(
            "ib_write_",
            "ib_read_",
            "ib_send_",
            "ib_atomic_",
            "Dual-port",
            "local address: LID",
            "Failed status",
            "Failed to modify QP "));

    /** How many lines after the last sign of perftest are still taken for its output. */
    private static final int REACH = 40;

    private int linesLeft;
    private String host = "";
    private String device = "";
    private int index = -1;
    private boolean infiniband;
    private boolean remoteIsNext;
    private String local = "";
    private String remote = "";

    String host() {
        return host;
    }

    /** Takes the next line that is no other program's message, and returns the failure that it reports, if any. */
    @Nullable
    Message read(String line) {
        if (Fields.hasAny(line, "ib_", "Dual-port", " LID ", "Failed ") && OPENINGS.in(line) != null) {
            linesLeft = REACH;
        } else if (linesLeft == 0) {
            return null;
        }
        linesLeft--;
        if (line.contains("Dual-port")) {
            index = -1;
            local = "";
            remote = "";
            infiniband = false;
        }
        host = group(PROMPT, line).map(Origin::shortName).orElse(host);
        device = group(DEVICE, line).orElse(device);
        index = group(INDEX, line).map(Integer::parseInt).orElse(index);
        infiniband |= INFINIBAND.matcher(line).find();
        remoteIsNext = line.contains(" address: LID") ? line.contains("remote address") : remoteIsNext;
        Optional<String> gid = group(GID, line).filter(unused -> !infiniband).map(Perftest::address);
        if (remoteIsNext) {
            remote = gid.orElse(remote);
        } else {
            local = gid.orElse(local);
        }
        Message ends = new Message(Kind.REFUSED, device, infiniband ? -1 : index, local, remote, "");
        if (line.contains("Failed to modify QP ")) {
            return line.contains("to RTR") ? Verbs.connecting(ends, -1) : ends;
        }
        int status = Fields.number(line, "Failed status");
        return status < 0 ? null : ends.as(Verbs.status(status));
    }

    private static Optional<String> group(Pattern pattern, String line) {
        Matcher matcher = pattern.matcher(line);
        return matcher.find() ? Optional.of(matcher.group(1)) : Optional.empty();
    }

    /** Perftest prints sixteen bytes in decimal. */
    private static String address(String bytes) {
        byte[] address = new byte[16];
        int i = 0;
        for (String part : Splitter.on(':').split(bytes)) {
            address[i++] = (byte) Integer.parseInt(part);
        }
        return Gid.of(address).toString();
    }
}
