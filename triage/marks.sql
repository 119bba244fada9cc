-- name: knows
-- In a WHERE, SQLite stops at the first that holds. The last reads every crash.
SELECT 1
WHERE EXISTS (SELECT 1 FROM host_life WHERE host = ?1 OR json_extract(labels, '$.physical_host') = ?1)
    OR EXISTS (SELECT 1 FROM crash WHERE host = (SELECT number FROM name WHERE text = ?1))
    OR EXISTS (SELECT 1 FROM host_mark WHERE host = ?1)
    OR EXISTS (SELECT 1 FROM sample_host WHERE name = ?1)
    OR EXISTS (SELECT 1 FROM part WHERE number IN (SELECT labels FROM crash)
                                    AND json_extract(body, '$.physical_host') = ?1)

-- name: mark
INSERT OR REPLACE INTO host_mark (host, time, kind, note) VALUES (?, ?, ?, ?)

-- name: unmark
DELETE FROM host_mark WHERE host = ?

-- name: save
SELECT time, kind, note FROM host_mark WHERE host = ?

-- name: restore
INSERT INTO host_mark (host, time, kind, note)
SELECT ?1, json_extract(value, '$.time'), json_extract(value, '$.kind'), json_extract(value, '$.note') FROM json_each(?2)
