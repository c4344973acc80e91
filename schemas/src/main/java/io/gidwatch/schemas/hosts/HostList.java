package io.gidwatch.schemas.hosts;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.base.Ascii;
import com.google.common.base.Splitter;
import com.google.common.base.Strings;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Host lists as Slurm and pdsh write them: {@code gpu[01-03,07],r[1-2]n[1-4]}. */
public final class HostList {
    private static final int MOST_NODES = 200_000;
    private static final Pattern TOKEN = Pattern.compile("\\G(?:([\\w.-]+)|\\[([^\\[\\]]*)]|[,;\\s]+|$)");
    private static final Pattern RANGE = Pattern.compile("(\\d{1,9})(?:-(\\d{1,9}))?");
    private static final Pattern NUMBERED = Pattern.compile("(.*?)(\\d{1,9})(\\D*)");

    private static final Pattern ONE_HOST = Pattern.compile("(?!(?i)all$)[A-Za-z0-9][A-Za-z0-9._-]{0,252}");

    private HostList() {}

    /** Whether a scheduler's command would take this for one node, and not for a list, an option or {@code ALL}. */
    public static boolean isOneHost(String name) {
        return ONE_HOST.matcher(name).matches();
    }

    /** What a watcher's and a scheduler's names for one machine have in common: no domain, and lower case. */
    public static String host(String name) {
        int dot = name.indexOf('.');
        return Ascii.toLowerCase(dot < 0 ? name : name.substring(0, dot));
    }

    /**
     * The names, each once.
     *
     * @throws IllegalArgumentException if the text is not a host list, or names no node or too many
     */
    public static List<String> expand(String list) {
        Set<String> all = new LinkedHashSet<>();
        List<String> names = List.of("");
        Matcher token = TOKEN.matcher(list);
        boolean ended = false;
        while (!ended) {
            checkArgument(token.find(), "'%s' is not a host list such as gpu[01-03,07]", list);
            if (token.group(1) != null) {
                names = product(names, List.of(token.group(1)));
            } else if (token.group(2) != null) {
                names = product(names, numbers(token.group(2)));
            } else {
                all.addAll(names);
                checkSize(all.size());
                names = List.of("");
                ended = token.group().isEmpty();
            }
        }
        all.remove("");
        checkArgument(!all.isEmpty(), "'%s' names no node", list);
        return List.copyOf(all);
    }

    /** A list that {@link #expand}s to these names, with runs in each name's last number as ranges. */
    public static String fold(Collection<String> names) {
        Map<List<String>, SortedSet<String>> numbersByStem = new LinkedHashMap<>();
        for (String name : new TreeSet<>(names)) {
            Matcher parts = NUMBERED.matcher(name);
            boolean numbered = parts.matches();
            numbersByStem
                    .computeIfAbsent(
                            numbered ? List.of(parts.group(1), parts.group(3)) : List.of(name),
                            stem -> new TreeSet<>(
                                    Comparator.comparing(String::length).thenComparing(Comparator.naturalOrder())))
                    .add(numbered ? parts.group(2) : "");
        }
        List<String> items = new ArrayList<>();
        numbersByStem.forEach((stem, numbers) ->
                items.add(String.join(numbers.size() == 1 ? numbers.first() : ranges(numbers), stem)));
        return String.join(",", items);
    }

    private static String ranges(SortedSet<String> numbers) {
        List<String> ranges = new ArrayList<>();
        String first = "";
        String next = "";
        for (String number : numbers) {
            if (number.equals(next)) {
                ranges.set(ranges.size() - 1, first + "-" + number);
            } else {
                first = number;
                ranges.add(number);
            }
            next = Strings.padStart(Integer.toString(Integer.parseInt(number) + 1), first.length(), '0');
        }
        return "[" + String.join(",", ranges) + "]";
    }

    private static List<String> numbers(String ranges) {
        List<String> numbers = new ArrayList<>();
        for (String item : Splitter.on(',').trimResults().split(ranges)) {
            Matcher range = RANGE.matcher(item);
            checkArgument(range.matches(), "'%s' is not a number or a range such as 01-16", item);
            int first = Integer.parseInt(range.group(1));
            int last = range.group(2) == null ? first : Integer.parseInt(range.group(2));
            checkArgument(first <= last, "the range '%s' runs backwards", item);
            checkSize(numbers.size() + last - first + 1L);
            for (int number = first; number <= last; number++) {
                numbers.add(Strings.padStart(
                        Integer.toString(number), range.group(1).length(), '0'));
            }
        }
        return numbers;
    }

    private static List<String> product(List<String> heads, List<String> tails) {
        checkSize((long) heads.size() * tails.size());
        return heads.stream().flatMap(head -> tails.stream().map(head::concat)).toList();
    }

    private static void checkSize(long size) {
        checkArgument(size <= MOST_NODES, "a host list may name at most %s nodes", MOST_NODES);
    }
}
