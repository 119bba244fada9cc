-- name: overwrite
PRAGMA secure_delete = ON

-- name: count_specimens
SELECT count(*) FROM specimen JOIN crash ON crash.number = specimen.crash WHERE time < ?1

-- name: drop_specimens
DELETE FROM specimen
WHERE crash IN (SELECT specimen.crash FROM specimen CROSS JOIN crash ON crash.number = specimen.crash
                WHERE time < ?1 AND specimen.crash > ?2 ORDER BY specimen.crash LIMIT ?3)
RETURNING crash

-- name: make_list
CREATE TEMP TABLE IF NOT EXISTS chosen (number INTEGER PRIMARY KEY);
DELETE FROM chosen;

-- name: choose
INSERT INTO chosen VALUES (?)

-- name: remember_ids
INSERT OR IGNORE INTO deleted_crash SELECT id FROM crash WHERE number IN chosen

-- name: remove
UPDATE cluster_day SET crashes = cluster_day.crashes - gone.crashes
FROM (SELECT cluster, coalesce(time / 86400000000, -1) AS day, label, count(*) AS crashes
      FROM crash WHERE number IN chosen GROUP BY 1, 2, 3) AS gone
WHERE (cluster_day.cluster, cluster_day.day, cluster_day.label) = (gone.cluster, gone.day, gone.label);
DELETE FROM cluster_day WHERE crashes = 0 AND cluster IN (SELECT cluster FROM crash WHERE number IN chosen);
UPDATE decision SET state = 'resolved', regressed_by = NULL
WHERE state = 'regressed' AND regressed_by IN chosen
      AND NOT EXISTS (SELECT 1 FROM crash WHERE crash.cluster = decision.cluster AND +number > regressed_by
                                                AND +number NOT IN chosen);
DELETE FROM notice WHERE kind IN ('new', 'regressed', 'spike') AND occasion IN (SELECT id FROM crash WHERE number IN chosen);
DELETE FROM arrival WHERE crash IN chosen;
DELETE FROM specimen WHERE crash IN chosen;
DELETE FROM thread_group WHERE crash IN chosen;
DELETE FROM grouping_crash WHERE crash IN chosen;
DELETE FROM crash_signature WHERE crash IN chosen;
DELETE FROM crash_detail WHERE number IN chosen;
DELETE FROM crash WHERE number IN chosen;

-- name: has_snapshot
SELECT EXISTS (SELECT 1 FROM snapshot)
