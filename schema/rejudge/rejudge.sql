-- name: start
SELECT ifnull((SELECT min(number) FROM crash), (SELECT seq + 1 FROM sqlite_sequence WHERE name = 'crash'
                                                UNION ALL SELECT 1)),
       (SELECT max(serial) FROM crash_edit),
       EXISTS (SELECT 1 FROM grouping),
       EXISTS (SELECT 1 FROM grouping WHERE kind = 'split')

-- name: progress
SELECT (SELECT max(number) FROM crash), (SELECT min(serial) FROM crash_edit), (SELECT max(serial) FROM crash_edit)

-- name: edited
SELECT DISTINCT crash FROM crash_edit WHERE serial > ? AND crash BETWEEN ? AND ?

-- name: facts
-- ?1 is whether there are groupings. The fields that the rules read are added between the two halves. A crash with
-- threads is like no other.
SELECT number, symbol, tags, library, label, cluster, build_id, release,
       iif(?1, (SELECT group_concat(printf('%d %d %d %d', grouping, signature, part, longer))
                FROM main.grouping_crash WHERE crash = number), NULL),
       iif(?1, (SELECT group_concat(signature) FROM crash_signature WHERE crash = number), NULL),
       program, modules, stack, features, (SELECT crash FROM thread_group WHERE crash = number)

-- name: facts_end
FROM crash LEFT JOIN crash_detail USING (number) WHERE number BETWEEN ?2 AND ?3

-- name: hide_groupings
-- Writes the SQL that makes the temporary tables and their indexes.
SELECT group_concat(replace(sql, 'CREATE TABLE', 'CREATE TEMP TABLE'), ';')
FROM (SELECT sql FROM sqlite_master
      WHERE tbl_name IN ('grouping', 'grouping_crash', 'grouping_signature') AND sql IS NOT NULL ORDER BY type DESC)

-- name: copy_groupings
INSERT INTO temp.grouping SELECT * FROM main.grouping;
INSERT INTO temp.grouping_signature SELECT * FROM main.grouping_signature;

-- name: copy_ties
INSERT INTO temp.grouping_crash SELECT * FROM main.grouping_crash WHERE crash BETWEEN ? AND ?

-- name: grouped_signatures
SELECT DISTINCT signature FROM temp.grouping_signature ORDER BY 1

-- name: keep_groupings
REPLACE INTO main.grouping SELECT * FROM temp.grouping;
DELETE FROM main.grouping_signature;
INSERT INTO main.grouping_signature SELECT * FROM temp.grouping_signature;

-- name: uncover_groupings
DROP TABLE IF EXISTS temp.grouping;
DROP TABLE IF EXISTS temp.grouping_crash;
DROP TABLE IF EXISTS temp.grouping_signature;

-- name: set_judgements
UPDATE crash
SET (symbol, tags, library, label, cluster) = (planned_crash(number, 0), planned_crash(number, 1), planned_crash(number, 2),
                                               planned_crash(number, 3), planned_crash(number, 4))
WHERE number BETWEEN ? AND ?

-- name: set_successors
UPDATE cluster SET successor = planned_cluster(number, 0) WHERE number BETWEEN ? AND ?

-- name: drop_from_draft
DELETE FROM epicore_draft_crash WHERE number = ?

-- name: last_cluster
SELECT max(number) FROM cluster

-- name: aliases
SELECT number, successor FROM cluster WHERE successor IS NOT NULL

-- name: earlier_moves
SELECT origin, destination, crashes FROM cluster_move CROSS JOIN cluster ON number = origin WHERE successor IS NULL

-- name: forget_moves
-- An alias that comes back to life must not find its old ones.
DELETE FROM cluster_move
WHERE origin BETWEEN ? AND ? AND (SELECT successor FROM cluster WHERE number = origin) IS NOT NULL

-- name: note_move
INSERT INTO cluster_move (origin, destination, crashes) VALUES (?1, ?2, ?3)
ON CONFLICT DO UPDATE SET crashes = crashes + ?3

-- name: trails
SELECT cluster, entry FROM cluster_trail ORDER BY 1

-- name: link_trail
INSERT OR IGNORE INTO cluster_trail (cluster, entry) VALUES (?, ?)

-- name: decided
SELECT cluster FROM decision

-- name: start_readers_afresh
-- A gap in the log of edits tells whoever holds crashes in memory to read them all again.
INSERT INTO crash_edit (serial, crash) SELECT ifnull(max(serial), 0) + 2, 0 FROM crash_edit;
DELETE FROM crash_edit WHERE serial < (SELECT max(serial) FROM crash_edit);
DELETE FROM search_changed_cluster;
UPDATE search_state SET indexed = 0, edits = edits + 1;
