-- name: lag
SELECT max(ifnull((SELECT max(number) FROM crash), 0) - indexed, 0) + (SELECT count(*) FROM search_changed_crash)
       + (SELECT count(*) FROM search_changed_cluster) + max(ifnull((SELECT max(number) FROM search_text), 0) - trigrams, 0)
FROM search_state

-- name: state
SELECT indexed, edits FROM search_state

-- name: list_changed_clusters
-- A few at a time, since any may be large.
INSERT OR IGNORE INTO search_changed_crash
SELECT number FROM crash
WHERE cluster IN (SELECT number FROM search_changed_cluster ORDER BY number LIMIT 200)
      AND +number <= (SELECT indexed FROM search_state);
DELETE FROM search_changed_cluster WHERE number IN (SELECT number FROM search_changed_cluster ORDER BY number LIMIT 200);

-- name: has_backlog
SELECT EXISTS (SELECT 1 FROM search_changed_cluster) OR trigrams < (SELECT max(number) FROM search_text) FROM search_state

-- name: crashes
-- At most ?2 that have changed, and as many after number ?1. The columns after the second are those of SOURCES.
SELECT crash.number, cluster, cluster, stack, label, tags, program, build_id, release, modules, labels,
       iif(EXISTS (SELECT 1 FROM thread_group WHERE thread_group.crash = crash.number), crash.number, NULL),
       message, exception, culprit, returned_from, signal, si_code
FROM (SELECT * FROM (SELECT number FROM search_changed_crash ORDER BY number LIMIT ?2)
      UNION ALL SELECT * FROM (SELECT number FROM crash WHERE number > ?1 ORDER BY number LIMIT ?2)) AS chosen
CROSS JOIN crash ON crash.number = chosen.number
LEFT JOIN crash_detail ON crash_detail.number = crash.number

-- name: signature
-- This and those down to `threads` give texts, in the columns whose kinds SOURCES lists.
SELECT signature FROM cluster WHERE number = ?

-- name: name
SELECT text FROM name WHERE number = ?

-- name: stack
SELECT function,
       (SELECT text FROM name WHERE number = file) || ifnull(':' || line, ''),
       (SELECT text FROM name WHERE number = module)
FROM json_each((SELECT body FROM part WHERE number = ?)) CROSS JOIN frame ON frame.number = value

-- name: tags
SELECT value FROM json_each((SELECT body FROM part WHERE number = ?))

-- name: modules
SELECT json_extract(value, '$.name'), json_extract(value, '$.build_id')
FROM json_each((SELECT body FROM part WHERE number = ?))

-- name: labels
SELECT key || '=' || value FROM json_each((SELECT body FROM part WHERE number = ?))

-- name: threads
SELECT DISTINCT function,
       (SELECT text FROM name WHERE number = file) || ifnull(':' || line, ''),
       (SELECT text FROM name WHERE number = module)
FROM thread_group CROSS JOIN part ON part.number = stack CROSS JOIN json_each(body) CROSS JOIN frame ON frame.number = value
WHERE thread_group.crash = ?

-- name: find_text
SELECT number FROM search_text WHERE text = ? AND kind = ?

-- name: add_text
INSERT OR IGNORE INTO search_text (text, kind) VALUES (?, ?)

-- name: add_use
INSERT OR IGNORE INTO search_use (text, cluster, crash) VALUES (?, ?, ?)

-- name: without_trigrams
SELECT max((SELECT max(number) FROM search_text) - trigrams, 0) FROM search_state

-- name: add_trigrams
INSERT INTO search_trigram (rowid, text) SELECT number, text FROM search_text
WHERE number > (SELECT trigrams FROM search_state) AND number <= (SELECT trigrams FROM search_state) + ?

-- name: advance_trigrams
UPDATE search_state SET trigrams = min(trigrams + ?, (SELECT ifnull(max(number), 0) FROM search_text))

-- name: drop_changed
DELETE FROM search_changed_crash WHERE number IN (SELECT number FROM search_changed_crash ORDER BY number LIMIT ?)

-- name: advance
UPDATE search_state SET indexed = ?

-- name: unused
SELECT number FROM search_text WHERE NOT EXISTS (SELECT 1 FROM search_use WHERE text = number)

-- name: drop_if_unused
DELETE FROM search_text WHERE number = ?1 AND NOT EXISTS (SELECT 1 FROM search_use WHERE text = ?1)

-- name: drop_trigrams
-- Deleting one text's trigrams would only add a note that they are gone.
INSERT INTO search_trigram (search_trigram) VALUES ('delete-all');
UPDATE search_state SET trigrams = 0, edits = edits + 1;
