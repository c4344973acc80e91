package io.gidwatch.watcher.profile;

import static com.google.common.base.Preconditions.checkArgument;

import java.math.BigDecimal;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** What a port should look like, as the configuration states it. What is left null is not compared. */
public class Expected {
    /** What a slot of the GID table holds. All but {@code ANY} mean an address of the port's own interface. */
    public enum Slot {
        ANY,
        LINK_LOCAL,
        IPV4,
        IPV6
    }

    public enum LinkLayer {
        ETHERNET,
        INFINIBAND
    }

    public enum Trust {
        DSCP,
        PCP
    }

    /** The host's slots, from index 0. */
    public @Nullable List<Slot> gids;

    public @Nullable LinkLayer linkLayer;
    public @Nullable Double rateGbps;
    public @Nullable Integer mtu;

    /** On every priority, for both sending and reacting to congestion notifications. */
    public @Nullable Boolean ecn;

    public @Nullable Integer cnpDscp;
    public @Nullable Integer cnpPriority;

    /** The priorities with flow control. */
    public @Nullable List<Integer> pfc;

    public @Nullable Trust trust;
    public @Nullable Integer tos;

    /** The {@code key} is where this stands in the configuration. */
    public void validate(String key) {
        checkArgument(gids == null || !gids.isEmpty(), "%s.gids is empty: list what each slot holds, from 0", key);
        checkArgument(
                rateGbps == null || (rateGbps > 0 && rateGbps <= 10_000),
                "%s.rate_gbps must be above 0 and at most 10000, in Gb/s",
                key);
        checkRange(key + ".mtu", mtu, 68, 65_535);
        checkRange(key + ".cnp_dscp", cnpDscp, 0, 63);
        checkRange(key + ".cnp_priority", cnpPriority, 0, 7);
        checkRange(key + ".tos", tos, 0, 255);
        // mlnx_qos takes a flag for each priority, which must not pass for priorities 0 and 1.
        checkArgument(
                pfc == null
                        || (pfc.stream().allMatch(priority -> priority >= 0 && priority <= 7)
                                && new TreeSet<>(pfc).size() == pfc.size()),
                "%s.pfc must list the priorities that have flow control, from 0 to 7 and each once, such as [3]",
                key);
    }

    static void checkRange(String key, @Nullable Integer value, int least, int most) {
        checkArgument(value == null || (value >= least && value <= most), "%s must be from %s to %s", key, least, most);
    }

    /** What is stated, in the one spelling that readings also have. */
    Map<Setting, String> values() {
        Map<Setting, String> values = new EnumMap<>(Setting.class);
        put(values, Setting.GIDS, gids);
        put(values, Setting.LINK_LAYER, linkLayer);
        put(values, Setting.RATE_GBPS, rateGbps == null ? null : spell(rateGbps));
        put(values, Setting.MTU, mtu);
        put(values, Setting.ECN, ecn);
        put(values, Setting.CNP_DSCP, cnpDscp);
        put(values, Setting.CNP_PRIORITY, cnpPriority);
        put(values, Setting.PFC, pfc == null ? null : new TreeSet<>(pfc));
        put(values, Setting.TRUST, trust);
        put(values, Setting.TOS, tos);
        return values;
    }

    private static String spell(double number) {
        return BigDecimal.valueOf(number).stripTrailingZeros().toPlainString();
    }

    private static void put(Map<Setting, String> values, Setting setting, @Nullable Object value) {
        if (value != null) {
            values.put(setting, value.toString().toLowerCase(Locale.ROOT));
        }
    }
}
