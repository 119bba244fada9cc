-- name: is_overtaken
SELECT count(*) FROM snapshot WHERE changes >= ? AND method = ?

-- name: current_generation
SELECT generation FROM snapshot

-- name: add_generation
INSERT INTO snapshot_generation DEFAULT VALUES

-- name: put_cohort
INSERT INTO snapshot_cohort_row (place, cluster, key, crashes, hosts, body) VALUES (?, ?, ?, ?, ?, ?)

-- name: put_host
INSERT INTO snapshot_host_row (place, host, physical_host, finish, verdict, crashes, body) VALUES (?, ?, ?, ?, ?, ?, ?)

-- name: clear_overview
DELETE FROM snapshot;
DELETE FROM snapshot_generation WHERE number < (SELECT max(number) FROM snapshot_generation);

-- name: put_overview
INSERT INTO snapshot (changes, method, body, generation) VALUES (?, ?, ?, ?)

-- name: drop_cohorts
-- The first few of those from place ?1 up to ?2.
DELETE FROM snapshot_cohort_row
WHERE place >= ?1 AND place < min(?2, (SELECT min(place) FROM snapshot_cohort_row WHERE place >= ?1) + 1000)

-- name: drop_hosts
DELETE FROM snapshot_host_row
WHERE place >= ?1 AND place < min(?2, (SELECT min(place) FROM snapshot_host_row WHERE place >= ?1) + 1000)

-- name: begin_privately
-- Temporary tables stay in memory, since the disk may be full.
PRAGMA temp.cache_size = -4194304;
SAVEPOINT shadow;

-- name: shadow
-- Gives the SQL that makes them. They hide the file's tables of the same names, but not from the file's own views,
-- so those need temporary copies too.
SELECT group_concat(printf('CREATE %s IF NOT EXISTS temp.%s', type, substr(sql, instr(sql, name))), char(10) || ';')
FROM (SELECT type, name, sql FROM main.sqlite_master
      WHERE tbl_name GLOB 'snapshot*' OR name IN ('hosts', 'factors') ORDER BY type != 'table')
