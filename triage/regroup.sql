-- name: add
INSERT INTO grouping (number, origin, more, kind, head) VALUES (?1, ?2, ?3, iif(?3, 'split', 'merge'), iif(?3, NULL, ?2))

-- name: add_signature
INSERT INTO grouping_signature (grouping, signature, more, stated) VALUES (?, ?, ?, 1)

-- name: crashes
SELECT number FROM crash WHERE cluster = ?

-- name: add_crash
-- Crash ?4 of cluster ?2, unless an earlier merge brought it, so that that can still be undone by itself.
INSERT OR IGNORE INTO grouping_crash (grouping, signature, crash, part)
SELECT ?1, ?2, ?4, iif(?3, NULL, ?2)
WHERE NOT EXISTS (SELECT 1 FROM crash_signature JOIN grouping_signature USING (signature)
                  WHERE crash = ?4 AND more = 0 AND grouping != ?1)

-- name: parts
SELECT DISTINCT longer FROM grouping_crash WHERE grouping = ? AND longer IS NOT NULL

-- name: task
SELECT task FROM regrouping

-- name: note_task
INSERT INTO regrouping (task) VALUES (?)

-- name: forget_task
DELETE FROM regrouping

-- name: signatures
SELECT signature FROM grouping_signature WHERE grouping = ?1 AND (more > 0) = ?2

-- name: samples
SELECT min(crash) FROM grouping_crash WHERE grouping = ? GROUP BY signature

-- name: cluster_of
SELECT cluster FROM crash WHERE number = ?

-- name: delete_crashes
DELETE FROM grouping_crash WHERE grouping = ?1 AND crash IN (SELECT crash FROM grouping_crash WHERE grouping = ?1 LIMIT ?2)

-- name: delete_signatures
DELETE FROM grouping_signature WHERE grouping = ?

-- name: delete
DELETE FROM grouping WHERE number = ?

-- name: merged
SELECT id, cluster.signature, count(*) AS crashes
FROM cluster CROSS JOIN crash_signature ON crash_signature.signature = cluster.number
WHERE successor = ?1 AND cluster.number IN (SELECT signature FROM grouping_signature WHERE more = 0)
GROUP BY cluster.number ORDER BY crashes DESC, id LIMIT 200

-- name: split_from
SELECT id, cluster.signature
FROM cluster WHERE number = (SELECT grouping_crash.signature FROM grouping CROSS JOIN grouping_crash ON grouping = number
                             WHERE kind = 'split' AND longer = ?1 ORDER BY number DESC LIMIT 1)

-- name: other_parts
SELECT DISTINCT live.id, live.signature, (SELECT sum(crashes) FROM cluster_day WHERE cluster = live.number) AS crashes
FROM (SELECT DISTINCT longer FROM grouping_crash
      WHERE longer IS NOT NULL
            AND grouping = (SELECT max(number) FROM grouping
                            WHERE EXISTS (SELECT 1 FROM grouping_crash WHERE grouping = number AND longer = ?1)))
JOIN cluster AS part ON part.number = longer
JOIN cluster AS live ON live.number = coalesce(part.successor, part.number)
WHERE live.number != ?1 ORDER BY crashes DESC, live.id LIMIT 200

-- name: forget_moves
-- Crashes that were only handed back must not decide where its id leads once it has none.
DELETE FROM cluster_move WHERE origin = ?1 AND EXISTS (SELECT 1 FROM cluster_day WHERE cluster = ?1)
