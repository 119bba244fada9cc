-- name: series_name
SELECT name FROM series WHERE number = ?

-- name: series_number
SELECT number FROM series WHERE name = ?

-- name: add_series
INSERT INTO series (name) VALUES (?)

-- name: blocks
-- Of host ?1, from ?2 up to ?3; ?4 says that outlines will do. The fresh ones come last, so that they win.
SELECT iif(?4, outline.body,
           ifnull((SELECT body FROM sample_hour WHERE host = outline.host AND hour = outline.hour), outline.body))
FROM sample_host CROSS JOIN sample_outline AS outline ON outline.host = sample_host.number
WHERE name = ?1 AND hour BETWEEN ?2 / 3600000000 AND (?3 - 1) / 3600000000
UNION ALL
SELECT body FROM sample_host CROSS JOIN sample_fresh ON sample_fresh.host = sample_host.number
WHERE name = ?1 AND fresh_last >= ?2 AND fresh_first < ?3

-- name: hours
-- Those that have samples: of host ?1, or of all for NULL, from hour ?2 to hour ?3.
WITH chosen AS (SELECT * FROM sample_host WHERE name = ?1 UNION ALL SELECT * FROM sample_host WHERE ?1 IS NULL)
SELECT name, hour FROM chosen CROSS JOIN sample_outline ON host = number WHERE hour BETWEEN ?2 AND ?3
UNION SELECT name, fresh_first / 3600000000 AS hour FROM chosen WHERE fresh_samples AND hour BETWEEN ?2 AND ?3
UNION SELECT name, fresh_last / 3600000000 AS hour FROM chosen WHERE fresh_samples AND hour BETWEEN ?2 AND ?3
ORDER BY 1, 2
