-- name: searched
SELECT crash FROM revision WHERE digest = ?

-- name: note_search
REPLACE INTO revision (digest, crash) SELECT ?, ifnull(max(number), 0) FROM crash

-- name: named_after
-- The crashes after ?2 with symbol ?1 whose frames nobody has examined. Most databases lack the name, and so read no crash.
SELECT crash.number FROM name CROSS JOIN crash ON crash.symbol = name.number
WHERE name.text = ?1 AND crash.number > ?2
      AND NOT EXISTS (SELECT 1 FROM part, json_each(body) AS item CROSS JOIN frame ON frame.number = item.value
                      WHERE part.number = crash.stack AND noreturn = 0)

-- name: without_message
-- Of the cluster with signature ?1, whose id is a start of the digest ?2, those after ?4, newest first.
SELECT crash.number FROM cluster CROSS JOIN crash ON crash.cluster = cluster.number
CROSS JOIN crash_detail ON crash_detail.number = crash.number
WHERE cluster.id BETWEEN substr(?2, 1, 12) AND ?2 AND signature = ?1 AND +crash.number > ?4 AND message IS NULL
      AND (analyzer < ?3 OR crash.number <= (SELECT last_older_crash FROM state))
ORDER BY crash.number DESC

-- name: has_crashes
SELECT 1 FROM cluster JOIN cluster_day ON cluster_day.cluster = number
WHERE id BETWEEN substr(?2, 1, 12) AND ?2 AND signature = ?1 LIMIT 1
