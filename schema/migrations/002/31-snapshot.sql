-- A snapshot is too large for one short transaction. So its rows are written beside the last one's, as a new
-- generation, and readers see only the generation that the table `snapshot` names. The stored one is of an
-- earlier method, and would be computed again anyway.
DROP TABLE snapshot_cohort;
DROP TABLE snapshot_host;
DELETE FROM snapshot;
ALTER TABLE snapshot ADD COLUMN generation INTEGER;

-- The highest row always stays, so no number is given out twice.
CREATE TABLE snapshot_generation (number INTEGER PRIMARY KEY);

-- A `place` is the generation times 2^32, plus the row's rank. Clusters come before labels, each largest first.
CREATE TABLE snapshot_cohort_row (
    place INTEGER PRIMARY KEY,
    cluster INTEGER NOT NULL, -- its number; 0 for a label
    key TEXT NOT NULL,        -- the cluster's id, or the label
    crashes INTEGER NOT NULL,
    hosts INTEGER NOT NULL,
    body TEXT NOT NULL
);
-- Most clusters are written in the order of their numbers. An index of their ids would be written at random.
CREATE INDEX snapshot_cohort_by_cluster ON snapshot_cohort_row (cluster);

-- A row for each life of a host, gravest first.
CREATE TABLE snapshot_host_row (
    place INTEGER PRIMARY KEY,
    host TEXT NOT NULL,
    physical_host TEXT,
    finish INTEGER,
    verdict TEXT NOT NULL,
    crashes INTEGER NOT NULL,
    body TEXT NOT NULL
);
CREATE INDEX snapshot_host_by_name ON snapshot_host_row (host);
CREATE INDEX snapshot_host_by_machine ON snapshot_host_row (physical_host) WHERE physical_host IS NOT NULL;
-- The hosts that their crashes alone would not put on a list.
CREATE INDEX snapshot_host_flagged ON snapshot_host_row (verdict, host) WHERE verdict != 'ok';
CREATE INDEX snapshot_host_idle ON snapshot_host_row (host) WHERE crashes = 0;

-- These two views are private.
CREATE VIEW snapshot_cohort AS
SELECT place AS rowid, iif(cluster, 'cluster', 'label') AS kind, cluster, key, crashes, hosts, body
FROM snapshot_cohort_row WHERE place >> 32 = (SELECT generation FROM snapshot);

CREATE VIEW snapshot_host AS
SELECT place AS rowid, host, physical_host, finish, verdict, crashes, body
FROM snapshot_host_row WHERE place >> 32 = (SELECT generation FROM snapshot);
