package io.gidwatch.roce;

import com.google.common.base.Splitter;
import java.math.BigInteger;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** How NCCL and RCCL choose ports and a GID index. NVSHMEM searches in the same way under its own prefix. */
final class Nccl {
    private static final Pattern LEADING_INTEGER =
            Pattern.compile("\\s*([+-]?)(?:0[xX](\\p{XDigit}+)|(0[0-7]*)|(\\d+))");
    private static final int MOST_DEVICES = 32;

    private Nccl() {}

    /** Whether the settings let NCCL's verbs transport use the port. */
    static boolean uses(Map<String, String> settings, String device, int port) {
        return integer(settings.getOrDefault("NCCL_IB_DISABLE", "0")) == 0
                && !"socket".equalsIgnoreCase(settings.get("NCCL_NET"))
                && listed(settings.getOrDefault("NCCL_IB_HCA", ""), device, port);
    }

    /** NCCL_IB_HCA: {@code ^} excludes and {@code =} asks for whole names. Without it, mlx5_1 includes mlx5_10. */
    static boolean listed(String list, String device, int port) {
        boolean exclude = list.startsWith("^");
        String names = exclude ? list.substring(1) : list;
        boolean exact = names.startsWith("=");
        List<String> items = Splitter.on(',').omitEmptyStrings().splitToList(exact ? names.substring(1) : names);
        boolean matched = items.isEmpty()
                || items.stream().limit(MOST_DEVICES).anyMatch(item -> {
                    List<String> fields = Splitter.on(':').splitToList(item);
                    boolean anyPort = fields.size() < 2 || fields.get(1).isEmpty();
                    return (exact ? device.equals(fields.get(0)) : device.startsWith(fields.get(0)))
                            && (anyPort || integer(fields.get(1)) == port);
                });
        return matched != exclude;
    }

    /** What the variables that start with {@code prefix} choose; empty if none of them says anything about it. */
    static Optional<Choice> choice(String prefix, Map<String, String> settings, GidTable table) {
        String pin = settings.get(prefix + "GID_INDEX");
        if (pin != null && integer(pin) >= 0) {
            return Optional.of(new Choice(integer(pin), true, prefix + "GID_INDEX=" + pin));
        }
        return List.of("ADDR_RANGE", "ADDR_FAMILY", "ROCE_VERSION_NUM").stream()
                .map(name -> prefix + name)
                .filter(settings::containsKey)
                .findFirst()
                .map(name -> new Choice(search(prefix, settings, table), false, name + "=" + settings.get(name)));
    }

    /** The search of NCCL 2.21 and later. It yields 0 when nothing matches. */
    static int search(String prefix, Map<String, String> settings, GidTable table) {
        boolean ipv4 = !"AF_INET6".equals(settings.get(prefix + "ADDR_FAMILY"));
        int version = integer(settings.getOrDefault(prefix + "ROCE_VERSION_NUM", "2"));
        Optional<Subnet> range = Subnet.parse(settings.getOrDefault(prefix + "ADDR_RANGE", ""))
                .filter(subnet -> subnet.base().isIpv4() == ipv4);

        GidEntry best = table.at(0).orElse(new GidEntry(0, new Gid(0, 0), 0, null, 0));
        for (GidEntry candidate : table.entries()) {
            Gid gid = candidate.gid();
            if (gid.isIpv4() != ipv4
                    || range.filter(subnet -> !subnet.contains(gid)).isPresent()) {
                continue;
            }
            boolean bestWillDo = best.gid().isRoutable() && best.version() == version;
            if (best.gid().isIpv4() != ipv4 || (gid.isRoutable() && candidate.version() == version && !bestWillDo)) {
                best = candidate;
            }
        }
        return best.index();
    }

    /** As C's strtoll reads it: hex and octal count, the rest of the text does not, and no number at all is 0. */
    static int integer(String text) {
        Matcher number = LEADING_INTEGER.matcher(text);
        if (!number.lookingAt()) {
            return 0;
        }
        BigInteger value = number.group(2) != null
                ? new BigInteger(number.group(2), 16)
                : number.group(3) != null ? new BigInteger(number.group(3), 8) : new BigInteger(number.group(4));
        int size = value.min(BigInteger.valueOf(Integer.MAX_VALUE)).intValue();
        return "-".equals(number.group(1)) ? -size : size;
    }
}
