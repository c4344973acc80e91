package io.gidwatch.lab.kernel;

/**
 * The real network managers in a {@link Guest}, under a real systemd with udev and D-Bus, so that {@code networkctl},
 * {@code nmcli}, {@code netplan} and {@code journalctl} work. Write their configuration after {@link #prepare}, which
 * empties the guest's /etc/systemd, /etc/netplan and /etc/NetworkManager, and then start them.
 */
public final class NetworkManagers {
    private final Guest guest;

    private NetworkManagers(Guest guest) {
        this.guest = guest;
    }

    /** Makes systemd the guest's process 1. It can be done once in a boot. */
    public static NetworkManagers prepare(Guest guest) {
        guest.run("start-systemd");
        return new NetworkManagers(guest);
    }

    /** Starts systemd-networkd, and waits until it has configured these interfaces. */
    public void startNetworkd(String... netdevs) {
        guest.run("systemctl start systemd-networkd");
        awaitState("/run/systemd/netif/links", "^ADMIN_STATE=configured", netdevs);
    }

    /**
     * Starts NetworkManager, and waits until it has chosen a profile for these interfaces. It takes only those whose
     * names begin with {@code nm}, and leaves alone one that already has an address.
     */
    public void startNetworkManager(String... netdevs) {
        guest.run("systemctl start NetworkManager");
        awaitState("/run/NetworkManager/devices", "^connection-uuid=", netdevs);
    }

    private void awaitState(String folder, String line, String... netdevs) {
        guest.run("""
                for netdev in %s; do
                  until grep -qs %s %s/$(</sys/class/net/$netdev/ifindex); do sleep 0.2; done
                done
                """.formatted(String.join(" ", netdevs), line, folder));
    }
}
