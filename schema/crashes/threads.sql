-- name: remove
DELETE FROM thread_group WHERE crash = ?

-- name: add
-- From `count` on, in the order of THREAD_FIELDS.
INSERT INTO thread_group (crash, position, stack, tids, count, name, state, waits_for, lock, lock_name, holder, waiters)
VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)

-- name: load
SELECT stack, tids, count, name, state, waits_for, lock, lock_name, holder, waiters
FROM thread_group WHERE crash = ? ORDER BY position
