-- name: by_id
SELECT number, signature = ?2, successor FROM cluster WHERE id = ?1

-- name: by_prefix
SELECT DISTINCT coalesce(successor, number) FROM cluster
WHERE id BETWEEN lower(?1) AND lower(?1) || 'g' AND (id = lower(?1) OR lower(?1) NOT IN (SELECT id FROM cluster))
LIMIT 2

-- name: id
SELECT id FROM cluster WHERE number = ?

-- name: of_crash
SELECT cluster FROM crash WHERE number = ?

-- name: add
INSERT INTO cluster (id, signature) VALUES (?, ?)

-- name: revive
UPDATE cluster SET successor = NULL WHERE number = ?

-- name: forget_moves
DELETE FROM cluster_move WHERE origin = ?

-- name: count
INSERT INTO cluster_day (cluster, day, label, crashes) VALUES (?, ?, ?, 1)
ON CONFLICT (cluster, day, label) DO UPDATE SET crashes = crashes + 1

-- name: uncount_last
DELETE FROM cluster_day WHERE cluster = ? AND day = ? AND label = ? AND crashes = 1

-- name: uncount
UPDATE cluster_day SET crashes = crashes - 1 WHERE cluster = ? AND day = ? AND label = ?

-- name: move
INSERT INTO cluster_move (origin, destination, crashes) VALUES (?, ?, 1)
ON CONFLICT (origin, destination) DO UPDATE SET crashes = crashes + 1

-- name: heir
-- Of a cluster with no crashes left: the live cluster that took most of them.
SELECT coalesce(successor, number) AS heir
FROM cluster_move JOIN cluster ON number = destination
WHERE origin = ?1 AND heir != ?1 AND NOT EXISTS (SELECT 1 FROM cluster_day WHERE cluster = ?1)
GROUP BY heir ORDER BY sum(crashes) DESC, heir LIMIT 1

-- name: retire
UPDATE cluster SET successor = ?2 WHERE number = ?1 OR successor = ?1

-- name: now
SELECT coalesce(successor, number) FROM cluster WHERE number = ?

-- name: share_trail
INSERT OR IGNORE INTO cluster_trail (cluster, entry) SELECT ?2, entry FROM cluster_trail WHERE cluster = ?1
