-- name: clusters
-- The page is chosen from the rollup, so that the view's expensive columns are computed only for it.
WITH chosen AS MATERIALIZED (
    SELECT cluster.id, sum(crashes) AS size
    FROM cluster_day JOIN cluster ON cluster.number = cluster_day.cluster
    WHERE ?1 IS NULL OR ?1 = coalesce((SELECT state FROM decision WHERE cluster = cluster.number), 'open')
    GROUP BY cluster_day.cluster
    HAVING ?2 IS NULL OR max(label = (SELECT number FROM name WHERE text = ?2))
    ORDER BY size DESC, cluster.id LIMIT ?3 OFFSET ?4
)
SELECT clusters.id, label, signature, size AS crashes,
       -- To count a large cluster's hosts means reading all of its crashes.
       coalesce((SELECT hosts FROM snapshot_cohort WHERE kind = 'cluster' AND key = chosen.id AND size > 1000),
                hosts) AS hosts,
       first_seen, last_seen, state, note, ticket
FROM chosen CROSS JOIN clusters ON clusters.id = chosen.id ORDER BY size DESC, chosen.id

-- name: cluster
SELECT * FROM clusters WHERE id = (SELECT id FROM cluster WHERE number = ?)

-- name: crashes
SELECT id, number, time, host, cpu, program, build_id, label, signature, cluster_id
FROM crashes
WHERE number IN (
    SELECT number FROM crash
    WHERE number < ?1
      AND (?2 IS NULL OR cluster = ?2)
      AND (?3 IS NULL OR host = (SELECT number FROM name WHERE text = ?3))
      AND (?4 IS NULL OR program = (SELECT number FROM name WHERE text = ?4))
      AND (?5 IS NULL OR label = (SELECT number FROM name WHERE text = ?5))
      AND (?6 IS NULL OR time >= ?6)
      AND (?7 IS NULL OR time < ?7)
    ORDER BY number DESC LIMIT ?8 OFFSET ?9)
ORDER BY number DESC

-- name: hosts
SELECT json_set(body, '$.alive',
                json(iif(finish IS NULL OR finish > strftime('%s', 'now') * 1000000, 'true', 'false'))) AS body
FROM snapshot_host WHERE ?1 IS NULL OR verdict = ?1 ORDER BY rowid LIMIT ?2 OFFSET ?3

-- name: failures
SELECT * FROM failures ORDER BY time DESC, source LIMIT ? OFFSET ?
