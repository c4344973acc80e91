package io.gidwatch.roce;

import com.google.common.primitives.Ints;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * The GID index that one library takes on a port, going by a process's visible settings.
 *
 * @param pinned whether the index is given outright, so that the library takes it even when the slot is empty
 * @param setting the variable that says so, with its value
 */
public record Choice(int index, boolean pinned, String setting) {
    /**
     * The choice of each library whose settings make one. None proves nothing: a process can set variables after it
     * starts, where nobody else sees them.
     */
    public static List<Choice> of(Map<String, String> settings, String device, int port, GidTable table) {
        List<Choice> choices = new ArrayList<>();
        if (Nccl.uses(settings, device, port)) {
            Nccl.choice("NCCL_IB_", settings, table).ifPresent(choices::add);
        }
        if (Ucx.uses(settings, device, port)) {
            Ucx.choice(settings, table).ifPresent(choices::add);
        }
        Nccl.choice("NVSHMEM_IB_", settings, table).ifPresent(choices::add);
        for (String variable : List.of("MC_GID_INDEX", "FI_VERBS_GID_IDX")) {
            Integer pin = Ints.tryParse(settings.getOrDefault(variable, "").strip());
            if (pin != null && pin >= 0) {
                choices.add(new Choice(pin, true, variable + "=" + pin));
            }
        }
        return List.copyOf(choices);
    }

    /** The index that NCCL 2.21 and later take when no variable guides them. It is 0 on a port without IPv4. */
    public static int ofUnguidedNccl(GidTable table) {
        return Nccl.search("NCCL_IB_", Map.of(), table);
    }

    /** Whether a list in the syntax of {@code NCCL_SOCKET_IFNAME} takes in the interface. */
    public static boolean ncclLists(String list, String netdev) {
        return Nccl.listed(list, netdev, 1);
    }

    /** Whether the settings list devices, and every list leaves this port out. */
    public static boolean leavesOut(Map<String, String> settings, String device, int port) {
        boolean nccl = settings.containsKey("NCCL_IB_HCA");
        boolean ucx = settings.containsKey("UCX_NET_DEVICES");
        return (nccl || ucx)
                && !(nccl && Nccl.uses(settings, device, port))
                && !(ucx && Ucx.uses(settings, device, port));
    }
}
