-- name: last_hour
-- The last hour in which host ?1 has samples, before the time ?2; or 0.
SELECT ifnull(max(iif(last < ?2, last / 3600000000,
                      (SELECT max(hour) FROM sample_outline WHERE host = number AND hour <= (?2 - 1) / 3600000000))), 0)
FROM sample_host WHERE name = ?1
