package io.gidwatch.watcher.repair;

import static java.util.stream.Collectors.joining;

import com.google.common.base.Joiner;
import com.google.common.base.Splitter;
import io.gidwatch.roce.Gid;
import io.gidwatch.schemas.PortName;
import io.gidwatch.watcher.netlink.IpAddress;
import io.gidwatch.watcher.netlink.IpNeighbour;
import io.gidwatch.watcher.netlink.IpNetlink.Verb;
import io.gidwatch.watcher.netlink.IpObject;
import io.gidwatch.watcher.netlink.IpRoute;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.Map;
import java.util.Properties;
import java.util.stream.Stream;

/** A plan as properties. Lists are separated by spaces, and the kernel's messages are in hexadecimal. */
final class PlanFormat {
    private static final HexFormat HEX = HexFormat.of();

    private PlanFormat() {}

    static Properties write(Plan plan) {
        Goal goal = plan.goal();
        Properties fields = new Properties();
        fields.setProperty("port", goal.port().getId());
        fields.setProperty("device", goal.port().getDevice());
        fields.setProperty("number", Integer.toString(goal.port().getNumber()));
        fields.setProperty("index", Integer.toString(goal.index()));
        fields.setProperty("address", String.valueOf(goal.address()));
        fields.setProperty("layout", Joiner.on(' ').withKeyValueSeparator('@').join(goal.layout()));
        fields.setProperty("netdev", plan.netdev());
        fields.setProperty("ifindex", Integer.toString(plan.ifindex()));
        fields.setProperty(
                "steps",
                plan.steps().stream()
                        .map(step -> (step.verb() == Verb.ADD ? "+" : "-") + hex(step.address()))
                        .collect(joining(" ")));
        fields.setProperty("routes", plan.routes().stream().map(PlanFormat::hex).collect(joining(" ")));
        fields.setProperty(
                "neighbours", plan.neighbours().stream().map(PlanFormat::hex).collect(joining(" ")));
        return fields;
    }

    /** Throws {@link IllegalArgumentException} if it is damaged. */
    static Plan read(Properties fields) {
        PortName port = PortName.newBuilder()
                .setId(field(fields, "port"))
                .setDevice(field(fields, "device"))
                .setNumber(Integer.parseInt(field(fields, "number")))
                .build();
        Map<Gid, Integer> layout = new HashMap<>();
        Splitter.on(' ')
                .withKeyValueSeparator('@')
                .split(field(fields, "layout"))
                .forEach((address, index) -> layout.put(Gid.parse(address), Integer.parseInt(index)));
        String netdev = field(fields, "netdev");
        return new Plan(
                new Goal(
                        port,
                        Integer.parseInt(field(fields, "index")),
                        Gid.parse(field(fields, "address")),
                        netdev,
                        null,
                        layout),
                netdev,
                Integer.parseInt(field(fields, "ifindex")),
                words(fields, "steps")
                        .map(word -> new Plan.Step(
                                word.startsWith("+") ? Verb.ADD : Verb.REMOVE,
                                parse(word.substring(1), IpAddress.class)))
                        .toList(),
                words(fields, "routes").map(word -> parse(word, IpRoute.class)).toList(),
                words(fields, "neighbours")
                        .map(word -> parse(word, IpNeighbour.class))
                        .toList());
    }

    static String field(Properties fields, String name) {
        String value = fields.getProperty(name);
        if (value == null) {
            throw new IllegalArgumentException("it lacks '" + name + "'");
        }
        return value;
    }

    static Stream<String> words(Properties fields, String name) {
        return Splitter.on(' ').omitEmptyStrings().splitToStream(field(fields, name));
    }

    private static String hex(IpObject object) {
        return HEX.formatHex(object.bytes());
    }

    private static <T extends IpObject> T parse(String hex, Class<T> kind) {
        return IpObject.parse(HEX.parseHex(hex), kind);
    }
}
