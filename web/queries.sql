-- name: days
SELECT day, sum(crashes) FROM cluster_day WHERE day >= 0 GROUP BY day ORDER BY day

-- name: span
SELECT min(time), max(time) FROM crash WHERE time BETWEEN ? AND ?

-- name: cluster_count
SELECT count(*) FROM cluster WHERE successor IS NULL

-- name: largest_cohorts
SELECT key FROM snapshot_cohort WHERE kind = ? ORDER BY crashes DESC, key LIMIT ?

-- name: gravest_hosts
SELECT host FROM snapshot_host WHERE crashes > 0 OR verdict != 'ok'
GROUP BY host ORDER BY min(iif(verdict = 'ok', NULL, rowid)) NULLS LAST, sum(crashes) DESC, host LIMIT ?

-- name: clusters_on_host
-- Rarest first, as far as 50 rows of the rollup tell.
SELECT id FROM cluster
WHERE number IN (SELECT cluster FROM crash WHERE host = (SELECT number FROM name WHERE text = ?))
ORDER BY (SELECT sum(crashes) FROM (SELECT crashes FROM cluster_day WHERE cluster = number LIMIT 50)), id LIMIT ?

-- name: name
SELECT text FROM name WHERE number = ?

-- name: cluster_id
SELECT id FROM cluster WHERE number = ?

-- name: crash_id
SELECT id FROM crash WHERE number = ?

-- name: returned_from
SELECT returned_from FROM crash_detail WHERE number = ?

-- name: part_items
SELECT key, value FROM json_each((SELECT body FROM part WHERE number = ?))

-- name: cluster_members
-- These three have the columns of struct crash_row.
SELECT time, cpu, number, host, cpu_model, program, build_id, label, symbol, cluster, tags, labels, stack
FROM crash WHERE cluster = (SELECT number FROM cluster WHERE id = ?)

-- name: label_members
SELECT time, cpu, number, host, cpu_model, program, build_id, label, symbol, cluster, tags, labels, stack
FROM crash WHERE label = (SELECT number FROM name WHERE text = ?)

-- name: host_members
SELECT time, cpu, number, host, cpu_model, program, build_id, label, symbol, cluster, tags, labels, stack
FROM crash WHERE host = (SELECT number FROM name WHERE text = ?)

-- name: fleet_by_day
-- These five give a time, a label's number and a count.
SELECT day * 86400000000, label, crashes FROM cluster_day

-- name: fleet_by_time
SELECT time, label, 1 FROM crash

-- name: cluster_by_day
SELECT day * 86400000000, label, crashes FROM cluster_day WHERE cluster = (SELECT number FROM cluster WHERE id = ?)

-- name: cluster_by_time
SELECT time, 0, 1 FROM crash WHERE cluster = (SELECT number FROM cluster WHERE id = ?)

-- name: host_by_time
SELECT time, label, 1 FROM crash WHERE host = (SELECT number FROM name WHERE text = ?)

-- name: label_number
SELECT number FROM name WHERE text = ?

-- name: clusters_with_label
SELECT (SELECT id FROM cluster WHERE number = cluster) FROM cluster_day
WHERE label = (SELECT number FROM name WHERE text = ?) GROUP BY cluster ORDER BY sum(crashes) DESC LIMIT ?

-- name: clusters_with_tag
SELECT (SELECT id FROM cluster WHERE number = cluster) FROM crash
WHERE tags IN (SELECT number FROM part WHERE number IN (SELECT tags FROM crash)
                                             AND ? IN (SELECT value FROM json_each(body)))
GROUP BY +cluster ORDER BY count(*) DESC LIMIT ?

-- name: gaps
SELECT (SELECT count(*) FROM failures), (SELECT count(*) FROM crash WHERE host IS NULL)

-- name: has_profiles
SELECT EXISTS (SELECT 1 FROM profiles)
