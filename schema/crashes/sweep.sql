-- name: may_leave_texts
-- Whether crash ?1 may have had other texts before an edit, has threads, or stands for a text in the search index.
SELECT swept_edit IS NULL OR (SELECT min(serial) FROM crash_edit) > swept_edit + 1
       OR EXISTS (SELECT 1 FROM crash_edit WHERE serial > swept_edit AND crash = ?1)
       OR EXISTS (SELECT 1 FROM thread_group WHERE crash = ?1)
       OR EXISTS (SELECT 1 FROM search_use WHERE cluster = (SELECT cluster FROM crash WHERE number = ?1) AND crash = ?1)
FROM state

-- name: is_shared
-- Writes a query for column ?2 of table ?1. It tells whether a crash that is not in a list has the same value as a
-- given one. It looks at that one's cluster and then at its neighbours, where such a crash is soonest found.
-- Only within CASE does OR stop at the first that holds.
SELECT replace(replace(
    'SELECT CASE WHEN own.COLUMN IS NULL
            OR EXISTS (SELECT 1 FROM (SELECT number FROM crash WHERE cluster = placed.cluster ORDER BY time DESC LIMIT 100) AS peer
                       CROSS JOIN TABLE AS other ON other.number = peer.number
                       WHERE other.COLUMN = own.COLUMN AND +other.number NOT IN (SELECT value FROM json_each(?2)))
            OR (SELECT number FROM TABLE WHERE number < ?1 AND COLUMN = own.COLUMN
                      AND +number NOT IN (SELECT value FROM json_each(?2)) ORDER BY number DESC LIMIT 1)
            OR EXISTS (SELECT 1 FROM TABLE WHERE number > ?1 AND COLUMN = own.COLUMN
                             AND +number NOT IN (SELECT value FROM json_each(?2)))
            THEN 1 END
     FROM TABLE AS own JOIN crash AS placed USING (number) WHERE own.number = ?1', 'TABLE', ?1), 'COLUMN', ?2)

-- name: make_due
UPDATE state SET swept_edit = NULL

-- name: is_due
SELECT swept_edit IS NULL FROM state

-- name: finish
UPDATE state SET swept_edit = ?

-- name: progress
SELECT (SELECT max(number) FROM crash), (SELECT min(serial) FROM crash_edit), (SELECT max(serial) FROM crash_edit)

-- name: edited
SELECT DISTINCT crash FROM crash_edit WHERE serial > ?

-- name: of_crashes
-- In the order of REFERENCES.
SELECT host, cpu_model, program, library, label, symbol, release, stack, tags, labels, modules, features,
       problems, register_names, red_zone
FROM crash LEFT JOIN crash_detail USING (number) WHERE number BETWEEN ? AND ?

-- name: of_threads
SELECT stack FROM thread_group WHERE crash BETWEEN ? AND ?

-- name: of_stack
SELECT frame.number, module, file, trust, kind
FROM json_each((SELECT body FROM part WHERE number = ?)) CROSS JOIN frame ON frame.number = value

-- name: other_names
SELECT build_id FROM build UNION ALL SELECT name FROM release

-- name: last_part
SELECT max(number) FROM part

-- name: last_frame
SELECT max(number) FROM frame

-- name: last_name
SELECT max(number) FROM name

-- name: remove_part
DELETE FROM part WHERE number = ?

-- name: remove_frame
DELETE FROM frame WHERE number = ?

-- name: remove_name
DELETE FROM name WHERE number = ?

-- name: releases
SELECT name FROM release WHERE name NOT IN (SELECT number FROM name JOIN decision ON text = resolved_in)

-- name: remove_release
DELETE FROM release WHERE name = ?

-- name: tell_readers
-- Whoever holds texts in memory reads them again when a crash is gone, as crash 0 is. Their numbers are used again.
INSERT INTO crash_edit (crash) VALUES (0)
