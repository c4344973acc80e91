package io.gidwatch.feed;

import io.gidwatch.feed.audit.Entry;
import io.gidwatch.feed.audit.Trail;
import io.gidwatch.feed.follow.Recorder;
import io.gidwatch.feed.store.Database;
import io.gidwatch.schemas.kafka.Codec;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import org.apache.avro.specific.SpecificRecord;

/** A real database, fed as the follower feeds it. */
public final class Bench implements AutoCloseable {
    public final Database database;
    public final Recorder recorder = new Recorder();

    public Bench(Path folder) throws IOException {
        database = Database.open(folder.resolve(Database.FILE), "c", Records.START);
    }

    /** The broker stamped them at this second. */
    public void file(long second, SpecificRecord... records) {
        database.write(sql -> List.of(records)
                .forEach(record -> recorder.file(sql, record, Codec.encode(record), Records.at(second))));
    }

    public List<Entry> entries(String node, String job, String incident) {
        Trail.Filter filter = new Trail.Filter(node, job, incident, Set.of(), null, null, false);
        return database.read(sql -> new Trail(sql).find(filter, null, 1000)).items();
    }

    /** Each as its kind and text. */
    public List<String> trail(String node, String job, String incident) {
        return entries(node, job, incident).stream()
                .map(entry -> entry.fact().kind() + " " + entry.fact().text())
                .toList();
    }

    @Override
    public void close() {
        database.close();
    }
}
