package io.gidwatch.watcher.netlink;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;

/** The answers are made up after linux/dcbnl.h, in little-endian order. */
class DcbTest {
    private static final String FIXED = "00150000" + "0900010065746830" + "00000000";

    private static Optional<Dcb> decode(int type, String hex) throws IOException {
        ByteBuffer payload =
                ByteBuffer.wrap(HexFormat.of().parseHex(hex.replace(" ", ""))).order(ByteOrder.LITTLE_ENDIAN);
        return Dcb.decode(List.of(new Message(type, 0, payload)));
    }

    @Test
    void theRequestNamesTheInterface() {
        assertThat(HexFormat.of().formatHex(Dcb.request("eth0").array())).isEqualTo(FIXED);
    }

    @Test
    void prioritiesAndADscpMappingAreRead() throws IOException {
        assertThat(decode(78, FIXED + "20000d00 08000200 08880000 14000300 08000100 01030689 08000100 05031a00"))
                .contains(new Dcb(List.of(3, 7), true));
    }

    @Test
    void noPriorityIsNotTheSameAsNoAnswer() throws IOException {
        assertThat(decode(78, FIXED + "18000d00 08000200 08000000 0c000300 08000100 01050689"))
                .contains(new Dcb(List.of(), false));
        assertThat(decode(78, FIXED + "08000d00 04000300")).contains(new Dcb(null, false));
    }

    @Test
    void onlyAnUnsupportedRequestMeansThatThereIsNoDcb() throws IOException {
        assertThat(decode(2, "a1ffffff")).isEmpty();
        assertThatThrownBy(() -> decode(2, "edffffff")).hasMessageContaining("refused a DCB request");
    }
}
