package io.gidwatch.watcher.netlink;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.net.InetAddresses;
import com.google.common.primitives.Bytes;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.HexFormat;

/** Writes netlink messages as the kernel's headers lay them out, sharing no code or constant with the decoder. */
final class Wire {
    static final int DOWN = 0;
    static final int NO_CARRIER = 0x1;
    static final int RUNNING = 0x10001;

    private Wire() {}

    static byte[] link(int ifindex, String name, int flags, byte[]... attributes) {
        return link(16, 0, ifindex, name, flags, attributes);
    }

    static byte[] link(int type, int family, int ifindex, String name, int flags, byte[]... attributes) {
        byte[] fixed = {(byte) family, 0, 1, 0};
        return message(type, fixed, u32(ifindex), u32(flags), u32(0), text(3, name), Bytes.concat(attributes));
    }

    static byte[] linkGone(int ifindex, String name) {
        return link(17, 0, ifindex, name, DOWN);
    }

    static byte[] address(int ifindex, String address, byte[]... attributes) {
        return address(20, ifindex, address, attributes);
    }

    static byte[] addressGone(int ifindex, String address) {
        return address(21, ifindex, address);
    }

    private static byte[] address(int type, int ifindex, String address, byte[]... attributes) {
        byte[] bytes = InetAddresses.forString(address).getAddress();
        byte[] fixed = bytes.length == 4 ? new byte[] {2, 24, 0, 0} : new byte[] {10, 64, 0, 0};
        return message(type, fixed, u32(ifindex), attribute(1, bytes), Bytes.concat(attributes));
    }

    static byte[] mac(String mac) {
        return attribute(1, HexFormat.ofDelimiter(":").parseHex(mac));
    }

    static byte[] madeOn(String kind, int parent) {
        return Bytes.concat(number(5, parent), nested(18, text(1, kind)));
    }

    static byte[] master(int ifindex) {
        return number(10, ifindex);
    }

    static byte[] message(int type, byte[]... parts) {
        byte[] payload = Bytes.concat(parts);
        return Bytes.concat(u32(16 + payload.length), u16(type), new byte[10], payload);
    }

    static byte[] text(int type, String text) {
        return attribute(type, (text + "\0").getBytes(UTF_8));
    }

    static byte[] number(int type, int value) {
        return attribute(type, u32(value));
    }

    static byte[] nested(int type, byte[]... attributes) {
        return attribute(type | 0x8000, Bytes.concat(attributes));
    }

    static byte[] attribute(int type, byte... value) {
        return Bytes.concat(u16(4 + value.length), u16(type), Arrays.copyOf(value, (value.length + 3) / 4 * 4));
    }

    private static byte[] u16(int value) {
        return ByteBuffer.allocate(2)
                .order(ByteOrder.nativeOrder())
                .putShort((short) value)
                .array();
    }

    private static byte[] u32(int value) {
        return ByteBuffer.allocate(4)
                .order(ByteOrder.nativeOrder())
                .putInt(value)
                .array();
    }
}
