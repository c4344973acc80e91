package io.gidwatch.watcher.linux;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import io.gidwatch.roce.Gid;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A made-up sysfs, for what Soft-RoCE cannot show: a PCI device, RoCE v1, iWARP and virtual functions. */
class SysfsTest {
    private static final String PORT = "infiniband/mlx5_0/ports/1/";

    @TempDir
    Path classes;

    private Sysfs sysfs;

    @BeforeEach
    void thereIsAPciDevice() throws IOException {
        write("infiniband/mlx5_0/node_type", "1: CA");
        write(PORT + "link_layer", "Ethernet");
        Path function = Files.createDirectories(classes.resolve("pci/0000:3b:00.0"));
        Files.createSymbolicLink(classes.resolve("infiniband/mlx5_0/device"), function);
        sysfs = new Sysfs(classes);
    }

    @Test
    void aDevicesPlaceIsItsBusAddress() throws IOException {
        assertThat(sysfs.place("mlx5_0")).isEqualTo("0000:3b:00.0");
    }

    @Test
    void aVirtualFunctionIsKnownByItsPhysicalFunction() throws IOException {
        assertThat(sysfs.isVirtualFunction("mlx5_0")).isFalse();
        write("pci/0000:3b:00.0/physfn", "");
        assertThat(sysfs.isVirtualFunction("mlx5_0")).isTrue();
    }

    @Test
    void iwarpIsEthernetButNotRoce() throws IOException {
        assertThat(sysfs.isRoce("mlx5_0", 1)).isTrue();
        write("infiniband/mlx5_0/node_type", "4: RNIC");
        assertThat(sysfs.isRoce("mlx5_0", 1)).isFalse();
    }

    @Test
    void emptySlotsAreLeftOutInBothTheirSpellings() throws IOException {
        write(PORT + "gids/2", "0000:0000:0000:0000:0000:ffff:c000:020a");
        write(PORT + "gid_attrs/types/2", "IB/RoCE v1");
        write(PORT + "gid_attrs/ndevs/2", "gpu0");
        write(PORT + "gids/3", "0000:0000:0000:0000:0000:0000:0000:0000");
        write(PORT + "gids/4", "fe80:0000:0000:0000:0000:0000:0000:0000");

        assertThat(sysfs.slots("mlx5_0", 1, true))
                .containsExactly(new Sysfs.Slot(2, Gid.parse("192.0.2.10"), 1, "gpu0"));
    }

    @Test
    void aHiddenTableIsUnreadableRatherThanEmpty() throws IOException {
        Files.createDirectories(classes.resolve(PORT + "gids"));

        assertThatIOException().isThrownBy(() -> sysfs.slots("mlx5_0", 1, true));
    }

    private void write(String file, String line) throws IOException {
        Files.createDirectories(classes.resolve(file).getParent());
        Files.writeString(classes.resolve(file), line + "\n");
    }
}
