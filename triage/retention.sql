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
DELETE FROM cluster_day WHERE crashes = 0;
DELETE FROM notice WHERE crash IN chosen;
DELETE FROM arrival WHERE crash IN chosen;
DELETE FROM specimen WHERE crash IN chosen;
DELETE FROM thread_group WHERE crash IN chosen;
DELETE FROM grouping_crash WHERE crash IN chosen;
DELETE FROM crash_signature WHERE crash IN chosen;
DELETE FROM crash_detail WHERE number IN chosen;
DELETE FROM crash WHERE number IN chosen;
UPDATE decision SET state = 'resolved', regressed_by = NULL
WHERE state = 'regressed' AND regressed_by IN chosen
      AND NOT EXISTS (SELECT 1 FROM crash WHERE crash.cluster = decision.cluster AND number > regressed_by);

-- name: sweep
DELETE FROM part
WHERE number NOT IN (
    SELECT tags FROM crash WHERE tags UNION SELECT labels FROM crash WHERE labels
    UNION SELECT modules FROM crash WHERE modules UNION SELECT stack FROM crash WHERE stack
    UNION SELECT features FROM crash WHERE features UNION SELECT problems FROM crash_detail WHERE problems
    UNION SELECT register_names FROM crash_detail WHERE register_names
    UNION SELECT stack FROM thread_group WHERE stack
    UNION SELECT red_zone FROM crash_detail WHERE red_zone);
DELETE FROM frame
WHERE number NOT IN (SELECT value FROM part, json_each(body)
                     WHERE number IN (SELECT stack FROM crash UNION SELECT stack FROM thread_group));
DELETE FROM release WHERE name NOT IN (SELECT release FROM crash WHERE release)
                          AND name NOT IN (SELECT number FROM name JOIN decision ON text = resolved_in);
DELETE FROM name
WHERE number NOT IN (
    SELECT host FROM crash WHERE host UNION SELECT cpu_model FROM crash WHERE cpu_model
    UNION SELECT program FROM crash WHERE program UNION SELECT build_id FROM build
    UNION SELECT name FROM release UNION SELECT library FROM crash WHERE library
    UNION SELECT label FROM crash UNION SELECT symbol FROM crash WHERE symbol
    UNION SELECT module FROM frame WHERE module UNION SELECT file FROM frame WHERE file
    UNION SELECT trust FROM frame WHERE trust UNION SELECT kind FROM frame WHERE kind);
