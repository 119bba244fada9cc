-- name: crash_id
SELECT id FROM crash WHERE number = ?
