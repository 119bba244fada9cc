-- name: last
SELECT max(number) FROM crash

-- name: count_after
SELECT count(*) FROM crash WHERE number > ? AND time IS NOT NULL
