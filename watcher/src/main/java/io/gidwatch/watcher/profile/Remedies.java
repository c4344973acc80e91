package io.gidwatch.watcher.profile;

import static java.util.stream.Collectors.joining;

import java.util.Objects;
import java.util.stream.IntStream;

/** What to do about a port's setting that differs. gidwatch itself changes none of them. */
final class Remedies {
    private Remedies() {}

    static String of(PortFacts port, Setting setting, String expected) {
        String netdev = quoted(Objects.requireNonNullElse(port.netdev(), "INTERFACE"));
        String ecn = "/sys/class/net/" + netdev + "/ecn";
        return switch (setting) {
            case PORT_COUNT -> throw new IllegalArgumentException("The count is no setting of a port");
            case GIDS ->
                "Remove any address that does not belong. With no job on the port, restart the network manager or reboot.";
            case LINK_LAYER ->
                "On a ConnectX, set LINK_TYPE_P1 or LINK_TYPE_P2 to %d with mlxconfig, and reboot."
                        .formatted(expected.equals("ethernet") ? 2 : 1);
            case RATE_GBPS -> "Check the cable, the transceivers and the speed of the switch's port.";
            case MTU -> "Set the MTU of %s to %s in the network configuration.".formatted(netdev, expected);
            case ECN -> atBoot("echo %d | tee %s/roce_[nr]p/enable/*".formatted(expected.equals("true") ? 1 : 0, ecn));
            case CNP_DSCP -> atBoot("echo %s > %s/roce_np/cnp_dscp".formatted(expected, ecn));
            case CNP_PRIORITY -> atBoot("echo %s > %s/roce_np/cnp_802p_prio".formatted(expected, ecn));
            case PFC -> atBoot("mlnx_qos -i %s --pfc %s".formatted(netdev, flags(expected)));
            case TRUST -> atBoot("mlnx_qos -i %s --trust %s".formatted(netdev, expected));
            case TOS ->
                atBoot("echo %s > /sys/kernel/config/rdma_cm/%s/ports/%d/default_roce_tos"
                        .formatted(
                                expected,
                                quoted(port.name().getDevice()),
                                port.name().getNumber()));
        };
    }

    private static String atBoot(String command) {
        return "Run `%s` now and at each boot.".formatted(command);
    }

    private static String flags(String priorities) {
        return IntStream.range(0, 8)
                .mapToObj(priority -> priorities.contains(String.valueOf(priority)) ? "1" : "0")
                .collect(joining(","));
    }

    private static String quoted(String name) {
        return name.matches("[\\w.-]+") ? name : "'" + name.replace("'", "'\\''") + "'";
    }
}
