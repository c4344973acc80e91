-- Times are milliseconds since 1970. A column named avro is in Avro's single-object encoding.

CREATE TABLE trail (id TEXT NOT NULL, cluster TEXT NOT NULL, created_at INTEGER NOT NULL);

-- The Avro schemas that wrote the avro columns, so that this file can be read without Kafka.
CREATE TABLE schemas (fingerprint INTEGER PRIMARY KEY, json TEXT NOT NULL);

-- How far Kafka has been read. It changes in the same transaction as what was read.
CREATE TABLE positions (
  topic TEXT NOT NULL,
  partition INTEGER NOT NULL,
  topic_id TEXT NOT NULL,
  next_offset INTEGER NOT NULL,
  PRIMARY KEY (topic, partition)
);

-- The audit trail. Rows are added at the end and expire from the start, and none is ever changed.
CREATE TABLE entries (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  digest BLOB NOT NULL UNIQUE, -- Of the record, which Kafka may hold twice.
  at INTEGER NOT NULL,
  received_at INTEGER NOT NULL,
  kind TEXT NOT NULL,
  incident TEXT,
  fleet_incident TEXT,
  nodes TEXT NOT NULL, -- JSON, as are jobs and record.
  jobs TEXT NOT NULL,
  text TEXT NOT NULL,
  record TEXT NOT NULL
);
CREATE INDEX entries_by_time ON entries (at);
CREATE INDEX entries_by_kind ON entries (kind, at);

-- What each entry is about: node:NAME, job:ID or incident:ID.
CREATE TABLE tags (
  tag TEXT NOT NULL,
  at INTEGER NOT NULL,
  entry INTEGER NOT NULL,
  PRIMARY KEY (tag, at, entry)
) WITHOUT ROWID;

CREATE TRIGGER tag AFTER INSERT ON entries BEGIN
  INSERT OR IGNORE INTO tags
  SELECT 'node:' || value, new.at, new.id FROM json_each(new.nodes)
  UNION ALL SELECT 'job:' || value, new.at, new.id FROM json_each(new.jobs)
  UNION ALL SELECT 'incident:' || new.incident, new.at, new.id WHERE new.incident NOT NULL
  UNION ALL SELECT 'incident:' || new.fleet_incident, new.at, new.id WHERE new.fleet_incident NOT NULL;
END;

CREATE TRIGGER untag AFTER DELETE ON entries BEGIN
  DELETE FROM tags WHERE at = old.at AND entry = old.id AND tag IN (
    SELECT 'node:' || value FROM json_each(old.nodes)
    UNION ALL SELECT 'job:' || value FROM json_each(old.jobs)
    UNION ALL VALUES ('incident:' || old.incident), ('incident:' || old.fleet_incident));
END;

-- Each node's latest event, to tell gaps by.
CREATE TABLE sequences (
  node TEXT PRIMARY KEY,
  sequence INTEGER NOT NULL,
  boot_id TEXT NOT NULL,
  uptime INTEGER NOT NULL,
  at INTEGER NOT NULL
) WITHOUT ROWID;

-- The rest is the latest that is known of each thing.

CREATE TABLE incidents (
  id TEXT PRIMARY KEY,
  node TEXT NOT NULL,
  fleet_incident TEXT,
  opened_at INTEGER NOT NULL,
  resolved_at INTEGER,
  needs_person INTEGER NOT NULL,
  summary TEXT NOT NULL,
  avro BLOB NOT NULL
);
CREATE INDEX incidents_by_time ON incidents (opened_at, id);
CREATE INDEX incidents_by_node ON incidents (node, opened_at);
CREATE INDEX incidents_by_fleet ON incidents (fleet_incident) WHERE fleet_incident NOT NULL;
CREATE INDEX open_incidents ON incidents (node) WHERE resolved_at IS NULL;

CREATE TABLE incident_jobs (
  job TEXT NOT NULL,
  incident TEXT NOT NULL,
  PRIMARY KEY (job, incident)
) WITHOUT ROWID;

CREATE TABLE jobs (
  place INTEGER PRIMARY KEY,
  id TEXT NOT NULL,
  restarts INTEGER NOT NULL,
  name TEXT NOT NULL,
  user TEXT NOT NULL,
  state TEXT NOT NULL,
  observed_at INTEGER NOT NULL,
  avro BLOB NOT NULL,
  UNIQUE (id, restarts)
);

-- avro is the node event that carried the snapshot.
CREATE TABLE nodes (name TEXT PRIMARY KEY, host TEXT NOT NULL, as_of INTEGER NOT NULL, avro BLOB NOT NULL);
CREATE INDEX nodes_by_host ON nodes (host);

CREATE TABLE forgotten (name TEXT PRIMARY KEY, at INTEGER NOT NULL) WITHOUT ROWID;

CREATE TABLE scheduler_nodes (
  name TEXT PRIMARY KEY,
  host TEXT NOT NULL,
  drained_by TEXT NOT NULL,
  reason TEXT,
  observed_at INTEGER NOT NULL
) WITHOUT ROWID;
CREATE INDEX scheduler_nodes_by_host ON scheduler_nodes (host);

CREATE TABLE flaps (
  at INTEGER NOT NULL,
  node TEXT NOT NULL,
  device TEXT NOT NULL,
  port INTEGER NOT NULL,
  count INTEGER NOT NULL
);
CREATE INDEX flaps_by_time ON flaps (at);
