-- STAGED_ becomes the start of a draft's name, or of the table's own.

-- name: count_days
-- Adds the crashes from ?1 to ?2, each ?3 times.
INSERT INTO STAGED_cluster_day (cluster, day, label, crashes)
SELECT cluster, coalesce(time / 86400000000, -1), label, ?3 FROM STAGED_crash WHERE number BETWEEN ?1 AND ?2
ON CONFLICT DO UPDATE SET crashes = crashes + ?3

-- name: stage_ties
INSERT INTO STAGED_grouping_crash SELECT * FROM temp.grouping_crash WHERE crash BETWEEN ? AND ?

-- name: stage_passed
INSERT OR IGNORE INTO STAGED_crash_signature (crash, signature) VALUES (?, ?)

-- name: unstage_day
DELETE FROM STAGED_cluster_day WHERE crashes = 0 AND cluster = (SELECT cluster FROM STAGED_crash WHERE number = ?)

-- name: unstage_ties
DELETE FROM STAGED_grouping_crash WHERE crash = ?

-- name: unstage_passed
DELETE FROM STAGED_crash_signature WHERE crash = ?
