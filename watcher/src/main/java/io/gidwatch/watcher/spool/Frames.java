package io.gidwatch.watcher.spool;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.zip.CRC32C;

/**
 * Entries as bytes, in version 1 of the format. Numbers are big-endian, and the checksum covers all that follows it.
 *
 * <pre>
 * 0        4         8        12         20
 * | "GIDW" | CRC-32C | length | sequence | value, of that length
 * </pre>
 */
final class Frames {
    private static final int MARK = 0x47494457;
    private static final int CHECKSUM = 4;
    private static final int LENGTH = 8;
    private static final int SEQUENCE = 12;
    private static final int VALUE = 20;

    private Frames() {}

    static int size(Entry entry) {
        return VALUE + entry.value().length;
    }

    static byte[] encode(Entry entry) {
        ByteBuffer frame = ByteBuffer.allocate(size(entry))
                .putInt(0, MARK)
                .putInt(LENGTH, entry.value().length)
                .putLong(SEQUENCE, entry.sequence())
                .put(VALUE, entry.value());
        return frame.putInt(CHECKSUM, checksum(frame.array(), 0, entry.value().length))
                .array();
    }

    /** Every sound entry. Damage costs only the entries that it touches, since the next is found by its mark. */
    static List<Entry> decode(byte[] bytes) {
        ByteBuffer buffer = ByteBuffer.wrap(bytes);
        List<Entry> entries = new ArrayList<>();
        int at = 0;
        while (at + VALUE <= bytes.length) {
            int length = buffer.getInt(at + LENGTH);
            if (buffer.getInt(at) == MARK
                    && length >= 0
                    && length <= bytes.length - at - VALUE
                    && buffer.getInt(at + CHECKSUM) == checksum(bytes, at, length)) {
                byte[] value = new byte[length];
                buffer.get(at + VALUE, value);
                entries.add(new Entry(buffer.getLong(at + SEQUENCE), value));
                at += VALUE + length;
            } else {
                at++;
            }
        }
        return entries;
    }

    private static int checksum(byte[] bytes, int frame, int length) {
        CRC32C crc = new CRC32C();
        crc.update(bytes, frame + LENGTH, VALUE - LENGTH + length);
        return (int) crc.getValue();
    }
}
