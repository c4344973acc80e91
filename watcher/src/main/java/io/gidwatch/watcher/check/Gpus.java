package io.gidwatch.watcher.check;

import com.google.common.collect.Streams;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Finds the GPUs that share a PCIe switch with a NIC: PIX or PXB, as {@code nvidia-smi topo} calls it. */
final class Gpus {
    /** NVIDIA, AMD and Intel's Gaudi. A server's own VGA chip is of another make. */
    private static final Set<String> VENDORS = Set.of("0x10de", "0x1002", "0x1da3");
    /** Display controllers and processing accelerators. */
    private static final Pattern CLASSES = Pattern.compile("0x(03|12)\\p{XDigit}{4}");

    private static final Pattern ADDRESS = Pattern.compile("\\p{XDigit}{4,}:\\p{XDigit}{2}:\\p{XDigit}{2}\\.\\d");
    /** A root port, and the upstream port of a switch. */
    private static final int LEAST_SHARED = 2;

    private final Path sys;
    private final List<List<String>> gpus;

    Gpus(Path root) {
        sys = root.resolve("sys");
        List<List<String>> found;
        try (Stream<Path> devices = Files.list(sys.resolve("bus/pci/devices"))) {
            found = devices.sorted().filter(Gpus::isGpu).map(Gpus::chain).toList();
        } catch (IOException | UncheckedIOException noPciTree) {
            found = List.of();
        }
        gpus = found;
    }

    /** The PCI addresses of the nearest, which are several if they are equally near. */
    List<String> nearest(String device) {
        List<String> nic = chain(sys.resolve("class/infiniband").resolve(device).resolve("device"));
        int most = gpus.stream().mapToInt(gpu -> shared(gpu, nic)).max().orElse(0);
        return gpus.stream()
                .filter(gpu -> most >= LEAST_SHARED && shared(gpu, nic) == most)
                .map(gpu -> gpu.get(gpu.size() - 1))
                .toList();
    }

    private static boolean isGpu(Path device) {
        try {
            return CLASSES.matcher(Files.readString(device.resolve("class")).strip())
                            .matches()
                    && VENDORS.contains(
                            Files.readString(device.resolve("vendor")).strip());
        } catch (IOException gone) {
            return false;
        }
    }

    /** The PCI functions from the root port down to the device. None for a software device. */
    private static List<String> chain(Path device) {
        try {
            return Streams.stream(device.toRealPath())
                    .map(Path::toString)
                    .filter(ADDRESS.asMatchPredicate())
                    .toList();
        } catch (IOException none) {
            return List.of();
        }
    }

    private static int shared(List<String> one, List<String> other) {
        int count = 0;
        while (count < Math.min(one.size(), other.size()) && one.get(count).equals(other.get(count))) {
            count++;
        }
        return count;
    }
}
