-- name: is_fresh
SELECT count(*) FROM snapshot, state WHERE snapshot.changes = state.changes AND method = ?

-- name: is_overtaken
SELECT count(*) FROM snapshot WHERE changes >= ? AND method = ?

-- name: clear
DELETE FROM snapshot;
DELETE FROM snapshot_cohort;
DELETE FROM snapshot_host;

-- name: shadow
-- A temporary table hides the file's table of the same name. It stays in memory, since the disk may be full.
PRAGMA temp.cache_size = -4194304;
SAVEPOINT shadow;
CREATE TEMP TABLE IF NOT EXISTS snapshot AS SELECT * FROM main.snapshot WHERE 0;
CREATE TEMP TABLE IF NOT EXISTS snapshot_cohort AS SELECT * FROM main.snapshot_cohort WHERE 0;
CREATE TEMP TABLE IF NOT EXISTS snapshot_host AS SELECT * FROM main.snapshot_host WHERE 0;
CREATE INDEX IF NOT EXISTS temp.shadow_cohort_by_key ON snapshot_cohort (kind, key);
CREATE INDEX IF NOT EXISTS temp.shadow_host_by_name ON snapshot_host (host);

-- name: shadow_views
-- But not from the file's own views, so those need temporary copies too.
SELECT group_concat('CREATE TEMP VIEW IF NOT EXISTS' || substr(sql, length('CREATE VIEW ')), ';')
FROM main.sqlite_master WHERE type = 'view' AND name IN ('hosts', 'factors')

-- name: put_overview
INSERT INTO snapshot (changes, method, body) VALUES (?, ?, ?)

-- name: put_cohort
INSERT INTO snapshot_cohort (kind, key, crashes, hosts, body) VALUES (?, ?, ?, ?, ?)

-- name: put_host
INSERT INTO snapshot_host (host, physical_host, finish, verdict, crashes, body) VALUES (?, ?, ?, ?, ?, ?)

-- name: overview
SELECT body FROM snapshot

-- name: cohort
SELECT body FROM snapshot_cohort WHERE kind = ? AND key = ?

-- name: cohorts
-- The rows of one kind lie together.
SELECT body FROM snapshot_cohort
WHERE rowid >= (SELECT min(+rowid) FROM snapshot_cohort WHERE kind = ?1) AND +kind = ?1 ORDER BY rowid
LIMIT ?2

-- name: cohort_count
SELECT count(*) FROM snapshot_cohort WHERE kind = ?

-- name: hosts
SELECT body, finish FROM snapshot_host ORDER BY rowid

-- name: host
SELECT body, finish FROM snapshot_host WHERE host = ? ORDER BY rowid

-- name: physical_host
SELECT body, finish FROM snapshot_host WHERE physical_host = ? ORDER BY rowid
