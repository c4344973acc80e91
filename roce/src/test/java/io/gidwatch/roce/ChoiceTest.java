package io.gidwatch.roce;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Splitter;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ChoiceTest {
    /** The default GIDs, then a v1 and a v2 entry for each address. */
    private static GidTable table(String addresses) {
        List<GidEntry> entries = new ArrayList<>();
        for (String address : Splitter.on(' ').split("fe80::1 " + addresses)) {
            entries.add(new GidEntry(entries.size(), Gid.parse(address), 1, "eth0", 2));
            entries.add(new GidEntry(entries.size(), Gid.parse(address), 2, "eth0", 2));
        }
        return new GidTable(entries);
    }

    private static Map<String, String> settings(String text) {
        return Splitter.on(' ').withKeyValueSeparator(Splitter.on('=').limit(2)).split(text);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            10.0.0.1             | NCCL_IB_GID_INDEX=3                                | 3
            10.0.0.1             | NCCL_IB_GID_INDEX=0x10                             | 16
            10.0.0.1             | NCCL_IB_GID_INDEX=010                              | 8
            10.0.0.1             | NCCL_IB_GID_INDEX="3"                              | 0
            10.0.0.1             | NCCL_IB_GID_INDEX=-1 NCCL_IB_ROCE_VERSION_NUM=2    | 3
            10.0.0.1             | NCCL_IB_ROCE_VERSION_NUM=1                         | 2
            10.0.0.1 10.1.0.1    | NCCL_IB_ADDR_FAMILY=AF_INET                        | 3
            10.0.0.1 10.1.0.1    | NCCL_IB_ADDR_RANGE=10.1.0.0/16                     | 5
            10.0.0.1 10.1.0.1    | NCCL_IB_ADDR_RANGE=10.1.0.0                        | 3
            10.0.0.1 10.1.0.1    | NCCL_IB_ADDR_RANGE=10.2.0.0/16                     | 0
            2001:db8::1          | NCCL_IB_ADDR_FAMILY=AF_INET                        | 0
            2001:db8::1          | NCCL_IB_ADDR_FAMILY=AF_INET6                       | 3
            10.0.0.1 10.1.0.1    | NVSHMEM_IB_ADDR_RANGE=10.1.0.0/16                  | 5
            10.0.0.1             | UCX_IB_GID_INDEX=2                                 | 2
            10.0.0.1 10.1.0.1    | UCX_IB_ROCE_SUBNETS=10.1.0.0/16                    | 5
            10.0.0.1 10.1.0.1    | UCX_IB_ROCE_SUBNETS=^10.0.0.0/16                   | 5
            2001:db8::1 10.0.0.1 | UCX_IB_ROCE_SUBNETS=2001:db8::/32,10.0.0.0/8       | 5
            10.0.0.1             | MC_GID_INDEX=3                                     | 3
            """)
    void settingsSelectTheIndexThatTheLibraryWould(String addresses, String settings, int index) {
        assertThat(Choice.of(settings(settings), "mlx5_0", 1, table(addresses)))
                .extracting(Choice::index)
                .containsExactly(index);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "NCCL_IB_HCA=mlx5",
                "NCCL_IB_GID_INDEX=-1",
                "UCX_IB_GID_INDEX=auto",
                "NCCL_IB_GID_INDEX=3 NCCL_IB_DISABLE=1",
                "NCCL_IB_GID_INDEX=3 NCCL_NET=Socket",
                "NCCL_IB_GID_INDEX=3 NCCL_IB_HCA=mlx5_1"
            })
    void settingsThatNameNoIndexForThisPortProveNothing(String settings) {
        assertThat(Choice.of(settings(settings), "mlx5_0", 1, table("10.0.0.1")))
                .isEmpty();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            NCCL_IB_HCA=mlx5_1                          | false
            NCCL_IB_HCA==mlx5_1                         | true
            NCCL_IB_HCA=^mlx5_1                         | true
            NCCL_IB_HCA=^=mlx5_1                        | false
            NCCL_IB_HCA=mlx5_2,mlx5_10:1                | false
            NCCL_IB_HCA=mlx5_10:2                       | true
            NCCL_IB_HCA=                                | false
            UCX_NET_DEVICES=mlx5_1:1                    | true
            UCX_NET_DEVICES=eth0,mlx5_10:1              | false
            UCX_NET_DEVICES=^mlx5_10                    | true
            UCX_NET_DEVICES=mlx5_[8-11]                 | false
            UCX_NET_DEVICES=all NCCL_IB_HCA==mlx5_2     | false
            NCCL_IB_GID_INDEX=3                         | false
            """)
    void deviceListsLeaveOutPortOneOfMlx5Ten(String settings, boolean leftOut) {
        assertThat(Choice.leavesOut(settings(settings), "mlx5_10", 1)).isEqualTo(leftOut);
    }

    @Test
    void searchFollowsTheGidPastAHole() {
        Gid address = Gid.parse("10.0.0.1");
        GidTable holed =
                new GidTable(List.of(new GidEntry(2, address, 1, "eth0", 2), new GidEntry(4, address, 2, "eth0", 2)));
        assertThat(Nccl.search("NCCL_IB_", Map.of(), holed)).isEqualTo(4);
    }

    @ParameterizedTest
    @CsvSource({"10.0.0.1, 3", "2001:db8::1, 3", "2001:db8::1 10.0.0.1, 5", "10.0.0.1 10.1.0.1, 3", "fe80::2,"})
    void jobGidIsTheFirstRoutableV2EntryIpv4BeforeIpv6(String addresses, Integer index) {
        assertThat(table(addresses).jobGid().map(GidEntry::index)).isEqualTo(Optional.ofNullable(index));
    }
}
