package io.gidwatch.watcher.node;

import com.google.common.collect.ImmutableSetMultimap;
import com.google.common.collect.SetMultimap;
import io.gidwatch.roce.Gid;
import java.util.List;
import java.util.Set;

/**
 * What a watch learns of repairs, its own or a command's. A repair is {@linkplain #underWay under way} from before its
 * first change until its report has been taken. No call fails.
 */
public interface Repairs {
    Repairs NONE = new Repairs() {
        @Override
        public boolean hasReports() {
            return false;
        }

        @Override
        public List<Report> takeReports() {
            return List.of();
        }

        @Override
        public SetMultimap<String, Gid> underWay() {
            return ImmutableSetMultimap.of();
        }
    };

    /**
     * What came of a repair.
     *
     * @param moved the addresses that it moved
     * @param gaveUp whether automatic repair will try this fault no more
     */
    record Report(String portId, String by, String text, Set<Gid> moved, boolean gaveUp) {}

    boolean hasReports();

    List<Report> takeReports();

    /** The addresses that are being moved, by port id. */
    SetMultimap<String, Gid> underWay();
}
