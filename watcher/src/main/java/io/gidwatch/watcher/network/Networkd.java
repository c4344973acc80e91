package io.gidwatch.watcher.network;

import static io.gidwatch.watcher.network.NetworkConfig.CarrierLoss.CANNOT_TELL;
import static io.gidwatch.watcher.network.NetworkConfig.CarrierLoss.DROPS_ADDRESS;
import static io.gidwatch.watcher.network.NetworkConfig.CarrierLoss.KEEPS_ADDRESS;

import io.gidwatch.watcher.network.KeyFile.Entry;
import io.gidwatch.watcher.network.NetworkConfig.Address;
import io.gidwatch.watcher.network.NetworkConfig.Addressing;
import io.gidwatch.watcher.network.NetworkConfig.CarrierLoss;
import io.gidwatch.watcher.network.NetworkConfig.Manager;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Reads an interface's configuration as systemd-networkd does. netplan is read through the files that it generates. */
record Networkd(Tree tree) {
    private static final List<String> FOLDERS = Stream.of("/etc", "/run", "/usr/local/lib", "/usr/lib", "/lib")
            .map(prefix -> prefix + "/systemd/network/")
            .toList();
    private static final List<String> LIBRARY_FOLDERS = Stream.of(
                    "/usr/lib/x86_64-linux-gnu", "/usr/lib/aarch64-linux-gnu", "/usr/lib64", "/usr/lib", "/lib")
            .map(prefix -> prefix + "/systemd")
            .toList();
    private static final Set<String> ROUTING_SECTIONS = Set.of("Route", "RoutingPolicyRule", "NextHop", "Neighbor");
    private static final Pattern LIBRARY = Pattern.compile("libsystemd-shared-(\\d{3})\\D.*");
    private static final Pattern TIMESPAN =
            Pattern.compile("(?:[\\d.]++ *+(?:[mu]?s(?:ec(?:onds?)?)?|m(?:in(?:utes?)?)?|h(?:r|ours?)?|d(?:ays?)?"
                    + "|w(?:eeks?)?|M|months?|y(?:ears?)?)?+ *+)++");

    // The versions of systemd that brought each behaviour.
    private static final int IGNORES_CARRIER_LOSS = 242;
    private static final int FOLLOWS_CONFIGURE_WITHOUT_CARRIER = 246;
    private static final int TAKES_TIMESPANS = 250;

    /** From this version on a reload is sure to notice a new drop-in. */
    private static final int RELOADS_DROP_INS = 250;

    private static final int UNKNOWN_VERSION = 0;

    private record Verdict(CarrierLoss carrierLoss, String reason) {}

    /** Empty unless networkd has the interface of this index. */
    Optional<NetworkConfig> read(String index) throws IOException {
        String stateFile = "/run/systemd/netif/links/" + index;
        KeyFile state = KeyFile.read(tree, List.of(stateFile));
        String file = state.value("", "NETWORK_FILE");
        if (file.isEmpty() || state.value("", "ADMIN_STATE").equals("unmanaged")) {
            return Optional.empty();
        }
        Manager manager =
                file.startsWith("/run/systemd/network/10-netplan-") ? Manager.NETPLAN_NETWORKD : Manager.NETWORKD;
        try {
            return Optional.of(read(manager, file, stateFile));
        } catch (IOException e) {
            return Optional.of(NetworkConfig.cannotTell(manager, String.valueOf(e.getMessage())));
        }
    }

    private NetworkConfig read(Manager manager, String file, String stateFile) throws IOException {
        if (tree.text(file).isEmpty()) {
            throw new IOException(file + ", which systemd-networkd has loaded, is not there");
        }
        String dropInFolder = Tree.name(file) + ".d";
        SortedMap<String, String> dropIns =
                tree.dropIns(FOLDERS.stream().map(each -> each + dropInFolder).toList());
        KeyFile settings = KeyFile.read(
                tree, Stream.concat(Stream.of(file), dropIns.values().stream()).toList());
        int version = version();
        Verdict verdict = judge(settings, file, stateFile, version);
        String remedy = verdict.carrierLoss == DROPS_ADDRESS ? remedy(dropInFolder, dropIns.keySet(), version) : null;
        return new NetworkConfig(manager, file, addressing(settings), verdict.carrierLoss, verdict.reason, remedy);
    }

    /**
     * networkd removes and re-adds the addresses of every interface whose files it finds changed, and under netplan
     * that can be all of them. So nothing is done while any port has a queue pair, other than the RDMA stack's own.
     */
    private static String remedy(String dropInFolder, Set<String> dropIns, int version) {
        String write = Remedy.write(
                FOLDERS.get(0) + dropInFolder,
                Remedy.nameAfter(dropIns, "gidwatch"),
                List.of("[Network]", "IgnoreCarrierLoss=yes"));
        String upgrade = version != UNKNOWN_VERSION && version < IGNORES_CARRIER_LOSS
                ? "# First upgrade systemd to %d or later.\n".formatted(IGNORES_CARRIER_LOSS)
                : "";
        return upgrade
                + """
                # Drain the node first: loading this moves any GID that is held.
                if pairs=$(rdma resource show qp) && ! grep -vE '^$|\\[(ib_core|mlx5_ib)]' <<<"$pairs"; then
                %s  %s
                else echo 'Nothing was changed, since RDMA may be in use. Drain the node first.'; false; fi""".formatted(
                        (write + " &&").indent(2),
                        version >= RELOADS_DROP_INS ? "networkctl reload" : "systemctl restart systemd-networkd");
    }

    /** KeepConfiguration= plays no part: it concerns the daemon's start and stop. */
    private Verdict judge(KeyFile settings, String file, String stateFile, int version) throws IOException {
        if (version != UNKNOWN_VERSION && version < IGNORES_CARRIER_LOSS) {
            return new Verdict(DROPS_ADDRESS, "systemd %d cannot ignore a lost carrier".formatted(version));
        }
        Optional<Entry> policy = settings.last("Link", "ActivationPolicy");
        if (policy.isPresent() && policy.get().value().equals("always-up")) {
            return keeps(policy.get(), stateFile);
        }

        // networkd skips a value that it cannot parse, and an empty one unsets what came before.
        boolean timespans = version == UNKNOWN_VERSION || version >= TAKES_TIMESPANS;
        Optional<Entry> ignore = settings.all("Network", "IgnoreCarrierLoss").stream()
                .filter(entry -> entry.truth().isPresent() || (timespans && isTimespanOrEmpty(entry.value())))
                .reduce((earlier, later) -> later)
                .filter(entry -> !entry.value().isEmpty());
        if (ignore.isPresent()) {
            Entry entry = ignore.get();
            if (entry.truth().orElse(entry.value().equals("infinity"))) {
                return keeps(entry, stateFile);
            }
            return new Verdict(DROPS_ADDRESS, entry + (entry.truth().isEmpty() ? ", and a loss may last longer" : ""));
        }

        Optional<Entry> without = settings.all("Network", "ConfigureWithoutCarrier").stream()
                .filter(entry -> entry.truth().isPresent())
                .reduce((earlier, later) -> later)
                .filter(entry -> entry.truth().orElseThrow());
        if (without.isEmpty()) {
            return new Verdict(DROPS_ADDRESS, file + " does not set IgnoreCarrierLoss=yes");
        }
        return version >= FOLLOWS_CONFIGURE_WITHOUT_CARRIER
                ? keeps(without.get(), stateFile)
                : new Verdict(
                        CANNOT_TELL,
                        "%s, which is known to be enough only from systemd %d on"
                                .formatted(without.get(), FOLLOWS_CONFIGURE_WITHOUT_CARRIER));
    }

    private static boolean isTimespanOrEmpty(String value) {
        return value.isEmpty()
                || value.equals("infinity")
                || TIMESPAN.matcher(value).matches();
    }

    /**
     * networkd rewrites an interface's state when it loads a change, so a file that is newer has not been loaded.
     * Generated files are exempt, since every {@code systemctl daemon-reload} writes them again.
     */
    private Verdict keeps(Entry entry, String stateFile) throws IOException {
        return !entry.file().startsWith("/run/") && tree.isNewer(entry.file(), stateFile)
                ? new Verdict(CANNOT_TELL, entry + ", but systemd-networkd has not loaded that file since it changed")
                : new Verdict(KEEPS_ADDRESS, entry.toString());
    }

    private static Addressing addressing(KeyFile settings) {
        List<Address> statics = new ArrayList<>();
        for (Entry entry : settings.entries()) {
            if (entry.is("Network", "Address") && entry.value().isEmpty()) {
                statics.clear();
            } else if (entry.is("Network", "Address") || entry.is("Address", "Address")) {
                // The address of all zeros asks for one from a pool.
                Address.parse(entry.value())
                        .filter(address ->
                                !Set.of("0.0.0.0", "::").contains(address.gid().toString()))
                        .filter(address -> !statics.contains(address))
                        .ifPresent(statics::add);
            }
        }
        boolean dhcp = settings.isTrue("Network", "DHCP")
                || Set.of("ipv4", "ipv6", "v4", "v6", "both").contains(settings.value("Network", "DHCP"));
        boolean member = !(settings.value("Network", "Bond") + settings.value("Network", "Bridge")).isEmpty();
        boolean linkLocal = settings.last("Network", "LinkLocalAddressing")
                .map(entry -> entry.truth().orElse(entry.value().equals("ipv6")))
                .orElse(!member);
        boolean advertisements = linkLocal
                && settings.last("Network", "IPv6AcceptRA")
                        .flatMap(Entry::truth)
                        .orElse(true);
        boolean routing = settings.isTrue("Network", "DefaultRouteOnDevice")
                || settings.entries().stream()
                        .anyMatch(
                                entry -> entry.is("Network", "Gateway") || ROUTING_SECTIONS.contains(entry.section()));
        return new Addressing(List.copyOf(statics), dhcp, advertisements, routing);
    }

    /** From the name of systemd's private library. */
    private int version() throws IOException {
        for (String folder : LIBRARY_FOLDERS) {
            for (String name : tree.names(folder)) {
                Matcher library = LIBRARY.matcher(name);
                if (library.matches()) {
                    return Integer.parseInt(library.group(1));
                }
            }
        }
        return UNKNOWN_VERSION;
    }
}
