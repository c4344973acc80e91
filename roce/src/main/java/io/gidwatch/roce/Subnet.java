package io.gidwatch.roce;

import com.google.common.primitives.Ints;
import java.util.Optional;

/** A range of addresses, as NCCL's and UCX's settings write it. The prefix counts all 128 bits. */
public record Subnet(Gid base, int prefix) {
    /** Empty unless the text is an address, a slash and a length that fits it. */
    public static Optional<Subnet> parse(String cidr) {
        int slash = cidr.indexOf('/');
        Integer length = slash < 0 ? null : Ints.tryParse(cidr.substring(slash + 1));
        if (length == null || length < 0) {
            return Optional.empty();
        }
        try {
            Gid base = Gid.parse(cidr.substring(0, slash));
            int prefix = base.isIpv4() ? 96 + length : length;
            return length <= 128 && prefix <= 128 ? Optional.of(new Subnet(base, prefix)) : Optional.empty();
        } catch (IllegalArgumentException e) {
            return Optional.empty();
        }
    }

    public boolean contains(Gid gid) {
        long high = base.high() ^ gid.high();
        int common =
                high != 0 ? Long.numberOfLeadingZeros(high) : 64 + Long.numberOfLeadingZeros(base.low() ^ gid.low());
        return gid.isIpv4() == base.isIpv4() && common >= prefix;
    }
}
