package io.gidwatch.watcher.network;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/** Holds one interface against the device lists of NetworkManager.conf. */
record DeviceList(Tree tree, String netdev) {
    private static final Pattern SPEC = Pattern.compile("(?:\\\\.|[^,;\\\\])++");
    private static final Pattern ESCAPE = Pattern.compile("\\\\([,;\\\\])");
    private static final Pattern MAC = Pattern.compile("\\p{XDigit}{2}(:\\p{XDigit}{2}){5}");
    private static final String EXCEPT = "except:";

    static List<String> split(String list) {
        return SPEC.matcher(list)
                .results()
                .map(MatchResult::group)
                .map(spec -> ESCAPE.matcher(spec.strip()).replaceAll("$1"))
                .filter(spec -> !spec.isEmpty())
                .toList();
    }

    /** The list that matches this interface alone. */
    String own() {
        return "interface-name:=" + netdev.replaceAll("[,;\\\\]", "\\\\$0");
    }

    /**
     * True if the interface is listed, false if it is excepted, and empty if the list says nothing of it.
     *
     * @throws IOException if that depends on something that no file tells
     */
    Optional<Boolean> includes(List<String> specs) throws IOException {
        List<String> wanted = specs.stream().filter(spec -> !isException(spec)).toList();
        for (String spec : specs) {
            if (isException(spec) && matches(spec.substring(EXCEPT.length()))) {
                return Optional.of(false);
            }
        }
        for (String spec : wanted) {
            if (matches(spec)) {
                return Optional.of(true);
            }
        }
        return wanted.isEmpty() && !specs.isEmpty() ? Optional.of(true) : Optional.empty();
    }

    /** As nmcli names it. */
    String type() throws IOException {
        String type = KeyFile.read(tree, List.of(sysfs("uevent"))).value("", "DEVTYPE");
        return type.isEmpty() ? "ethernet" : type;
    }

    private static boolean isException(String spec) {
        return spec.toLowerCase(Locale.ROOT).startsWith(EXCEPT);
    }

    private boolean matches(String spec) throws IOException {
        if (MAC.matcher(spec).matches()) {
            return hasMac(spec);
        }
        int colon = spec.indexOf(':');
        String value = spec.substring(colon + 1);
        return switch (spec.substring(0, colon + 1).toLowerCase(Locale.ROOT)) {
            case "" -> spec.equals("*") || spec.equals(netdev);
            case "interface-name:" ->
                value.startsWith("=") ? value.substring(1).equals(netdev) : fits(value.replaceFirst("^~", ""));
            case "mac:" -> hasMac(value);
            case "type:" -> value.equals(type());
            case "driver:" -> hasDriver(value);
            case "dhcp-plugin:" -> throw undecided(spec);
            default -> false;
        };
    }

    private boolean fits(String glob) {
        String pattern = Pattern.quote(glob.replaceAll("\\*+", "*"));
        return netdev.matches(pattern.replace("*", "\\E.*\\Q").replace("?", "\\E.\\Q"));
    }

    /** It is the permanent address that counts, and sysfs shows that only until another is set. */
    private boolean hasMac(String mac) throws IOException {
        if (tree.text(sysfs("address")).orElse("").equalsIgnoreCase(mac)) {
            return true;
        }
        if (tree.text(sysfs("addr_assign_type")).orElse("").equals("3")) {
            throw undecided("mac:" + mac);
        }
        return false;
    }

    /** Only ethtool tells a driver's version, or the driver of a virtual interface. */
    private boolean hasDriver(String driver) throws IOException {
        Path link = tree.path(sysfs("device/driver"));
        if (!Files.isSymbolicLink(link)) {
            throw undecided("driver:" + driver);
        }
        String own = Files.readSymbolicLink(link).getFileName().toString();
        if (driver.startsWith(own + "/")) {
            throw undecided("driver:" + driver);
        }
        return driver.equals(own);
    }

    private IOException undecided(String spec) {
        return new IOException("it depends on whether NetworkManager finds that %s matches %s".formatted(spec, netdev));
    }

    private String sysfs(String file) {
        return "/sys/class/net/" + netdev + "/" + file;
    }
}
