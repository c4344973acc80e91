package io.gidwatch.watcher.linux;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** What holds on any Linux without root. The system tests cover RDMA. */
@EnabledOnOs(OS.LINUX)
class LinuxKernelTest {
    @Test
    void itStartsWithOrWithoutRdmaAndSaysWhich() {
        try (LinuxKernel kernel = new LinuxKernel()) {
            assertThat(kernel.bootId()).hasSize(36);
            assertThat(kernel.uptimeMillis()).isPositive();
            assertThat(kernel.blindSpots().stream().anyMatch(spot -> spot.contains("no RDMA device")))
                    .isEqualTo(kernel.ports().isEmpty());
        }
        assertThat(Thread.getAllStackTraces().keySet())
                .extracting(Thread::getName)
                .doesNotContain("gidwatch-kernel");
    }

    @Test
    void onlyUverbsFilesAreHeardAndOpeningIsToldFromRemoval(@TempDir Path folder) throws IOException {
        Path uverbs = Files.createFile(folder.resolve("uverbs0"));
        try (DeviceFiles files = new DeviceFiles(folder)) {
            files.watch();

            Files.createFile(folder.resolve("umad0"));
            assertThat(files.take()).isEqualTo(new DeviceFiles.News(false, false));
            Files.newInputStream(uverbs).close();
            assertThat(files.take()).isEqualTo(new DeviceFiles.News(true, false));
            Files.delete(uverbs);
            assertThat(files.take()).isEqualTo(new DeviceFiles.News(false, true));
        }
    }
}
