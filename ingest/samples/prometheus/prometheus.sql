-- name: crash_hours
SELECT DISTINCT name.text, time / 3600000000 AS hour
FROM crash JOIN name ON name.number = crash.host
WHERE time >= ? AND time < ?
ORDER BY 1, 2

-- name: is_stored
-- An hour is taken to be whole if a later sample follows it at once.
SELECT count(*) = 2 FROM sample_outline
WHERE host = (SELECT number FROM sample_host WHERE name = ?1) AND hour IN (?2, ?2 + 1)
