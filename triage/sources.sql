-- name: health
SELECT * FROM sources ORDER BY status = 'ok', source

-- name: polled
INSERT INTO source (name, last_poll, first_good_poll, last_good_poll, problem, interval)
SELECT ?1, ?2, iif(?3 IS NULL, ?2, NULL), iif(?3 IS NULL, ?2, NULL), ?3, ?4
WHERE ?3 IS NULL OR ?4 IS NOT NULL OR EXISTS (SELECT 1 FROM source WHERE name = ?1)
ON CONFLICT (name) DO UPDATE
SET last_poll = ?2, first_good_poll = coalesce(first_good_poll, excluded.first_good_poll),
    last_good_poll = coalesce(excluded.last_good_poll, last_good_poll), problem = ?3, interval = coalesce(?4, interval)

-- name: first_answer
SELECT first_good_poll FROM source WHERE name = ?

-- name: forget
DELETE FROM source WHERE rtrim(name, '/') = rtrim(?, '/') RETURNING 1
