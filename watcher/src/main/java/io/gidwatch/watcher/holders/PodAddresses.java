package io.gidwatch.watcher.holders;

import io.gidwatch.roce.Gid;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads the addresses of a process's network namespace from /proc/PID/net, which takes no privilege. */
final class PodAddresses {
    /** In fib_trie each address has a line, and then one for each of its routes. */
    private static final Pattern LOCAL_IPV4 = Pattern.compile("\\|-- ([\\d.]+)\n(?: +/.*\n){0,32}? +/32 host LOCAL");

    private static final Pattern IPV6 = Pattern.compile("(?m)^\\p{XDigit}{32}");

    private PodAddresses() {}

    /** None in the watcher's own namespace, and null if the process is ending or hidden. */
    static @Nullable Set<Gid> of(Proc proc, int pid) {
        Path net = proc.root().resolve(pid + "/net");
        try {
            // Each namespace has its own files here, and unlike ns/net anyone may look at them.
            if (Files.isSameFile(net.resolve("dev"), proc.root().resolve("self/net/dev"))) {
                return Set.of();
            }
            String ipv6 = Files.exists(net.resolve("if_inet6")) ? proc.read(pid + "/net/if_inet6") : "";
            return Stream.concat(
                            LOCAL_IPV4
                                    .matcher(proc.read(pid + "/net/fib_trie"))
                                    .results()
                                    .map(found -> Gid.parse(found.group(1))),
                            IPV6.matcher(ipv6)
                                    .results()
                                    .map(found -> Gid.of(HexFormat.of().parseHex(found.group()))))
                    .collect(Collectors.toUnmodifiableSet());
        } catch (IOException endingOrHidden) {
            return null;
        }
    }
}
