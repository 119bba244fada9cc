-- name: is_fresh
SELECT count(*) FROM snapshot, state WHERE snapshot.changes = state.changes AND method = ?

-- name: overview
SELECT body FROM snapshot

-- name: cluster
SELECT body FROM snapshot_cohort WHERE cluster = (SELECT number FROM cluster WHERE id = ?)

-- name: label
SELECT body FROM snapshot_cohort WHERE cluster = 0 AND key = ?

-- name: clusters
SELECT body FROM snapshot_cohort WHERE +cluster > 0 ORDER BY rowid LIMIT ?

-- name: labels
SELECT body FROM snapshot_cohort WHERE cluster = 0 ORDER BY rowid LIMIT ?

-- name: cohort_count
SELECT count(*) FROM snapshot_cohort WHERE kind = ?

-- name: hosts
SELECT body, finish FROM snapshot_host ORDER BY rowid

-- name: host
SELECT body, finish FROM snapshot_host WHERE host = ? ORDER BY rowid

-- name: physical_host
SELECT body, finish FROM snapshot_host WHERE physical_host = ? ORDER BY rowid
