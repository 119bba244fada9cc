-- name: describe
-- The cluster of crash ?1, and a text that the crashes which are like it share. ?2 is whether stacks count.
SELECT cluster,
       json_array(cluster, build_id, library, release,
                  number > (SELECT last_crash FROM decision WHERE decision.cluster = crash.cluster),
                  number > (SELECT libraries_after FROM state),
                  (SELECT group_concat(signature) FROM crash_signature WHERE crash_signature.crash = number),
                  iif(?2, json_array(
                      stack, modules, program, features, label, tags,
                      (SELECT json_array(message, returned_from, analyzer) FROM crash_detail WHERE number = ?1),
                      (SELECT crash FROM thread_group WHERE crash = ?1),
                      (SELECT group_concat(printf('%d %d %d %d', grouping, signature, part, longer))
                       FROM grouping_crash WHERE crash = ?1)), NULL))
FROM crash WHERE number = ?1

-- name: count
-- From here on, ?1 is a list of crashes, ?2 the crash that they follow, and ?3 the cluster that they leave.
INSERT INTO cluster_day (cluster, day, label, crashes)
SELECT side.cluster, day, label, sign * crashes
FROM (SELECT coalesce(time / 86400000000, -1) AS day, label, count(*) AS crashes
      FROM json_each(?1) CROSS JOIN crash ON number = value GROUP BY 1, 2),
     (SELECT cluster, 1 AS sign FROM crash WHERE number = ?2 UNION ALL SELECT ?3, -1) AS side
WHERE true
ON CONFLICT DO UPDATE SET crashes = crashes + excluded.crashes

-- name: drop_empty_days
DELETE FROM cluster_day WHERE cluster = ?3 AND crashes = 0

-- name: move
UPDATE crash SET cluster = (SELECT cluster FROM crash WHERE number = ?2)
WHERE number IN (SELECT value FROM json_each(?1)) AND ?3 != (SELECT cluster FROM crash WHERE number = ?2)

-- name: note_moves
UPDATE cluster_move SET crashes = crashes + json_array_length(?1)
WHERE destination = (SELECT cluster FROM crash WHERE number = ?2) AND origin = ?3

-- name: forget_signatures
DELETE FROM crash_signature WHERE crash IN (SELECT value FROM json_each(?1))

-- name: note_signatures
INSERT INTO crash_signature (crash, signature) SELECT value, signature FROM json_each(?1), crash_signature WHERE crash = ?2

-- name: copy_ties
REPLACE INTO grouping_crash (crash, grouping, signature, part, longer)
SELECT value, grouping, signature, part, longer FROM json_each(?1), grouping_crash WHERE crash = ?2
