-- name: find
SELECT stamp, left_out, failed_at, transient, attempts FROM input WHERE source = ?

-- name: add
INSERT OR IGNORE INTO input (source, stamp, left_out, failed_at, transient, attempts)
VALUES (?1, ?2, ?3, ?4, ?5, iif(?4 IS NULL, NULL, 1))

-- name: update
UPDATE input
SET stamp = ?2, left_out = ?3, failed_at = ?4, transient = ?5,
    attempts = iif(?4 IS NULL, NULL, iif(stamp = ?2, coalesce(attempts, 0), 0) + 1)
WHERE source = ?1

-- name: clear_failures
DELETE FROM failure WHERE input = ?

-- name: add_failure
INSERT OR REPLACE INTO failure (input, source, reason, transient, time) VALUES (?, ?, ?, ?, ?)

-- name: has_unlisted
SELECT EXISTS (SELECT 1 FROM failure WHERE input = '')

-- name: clear_unlisted
DELETE FROM failure WHERE input = '' AND source = ?

-- name: count_old
SELECT count(*) FROM failure WHERE time < ?

-- name: drop_old
DELETE FROM failure WHERE time < ?
