-- ?1 and ?2 are a cluster and a host, of which one is NULL.

-- name: add
INSERT INTO trail_entry (cluster, host, time, kind, author, summary, facts, before, undoes)
VALUES (?, ?, ?, ?, nullif(?, ''), ?, ?, ?, ?)

-- name: last
SELECT max(number) FROM trail_entry

-- name: revision
SELECT max(number) FROM trail_entry
WHERE kind != 'notice'
      AND number IN (SELECT entry FROM cluster_trail WHERE cluster = ?1
                     UNION ALL SELECT number FROM trail_entry WHERE host = ?2)

-- name: entries
-- A merge or a split can be undone at any time, and anything else only while it is the last change.
WITH own AS MATERIALIZED (
    SELECT * FROM trail_entry
    WHERE number IN (SELECT entry FROM cluster_trail WHERE cluster = ?1
                     UNION ALL SELECT number FROM trail_entry WHERE host = ?2)
),
undone AS MATERIALIZED (SELECT undoes FROM own WHERE undoes IS NOT NULL),
last AS MATERIALIZED (SELECT max(number) FROM own WHERE kind NOT IN ('notice', 'undo') AND number NOT IN undone)
SELECT json_object('number', number, 'time', strftime('%Y-%m-%dT%H:%M:%SZ', time / 1000000, 'unixepoch'),
                   'kind', kind, 'author', author, 'summary', summary, 'facts', json(facts),
                   'undone', json(iif(number IN undone, 'true', 'false')),
                   'can_undo', json(iif(iif(kind IN ('merge', 'split'), number IN (SELECT number FROM grouping),
                                            before IS NOT NULL AND number IN last), 'true', 'false')))
FROM own WHERE number > ?3 ORDER BY number DESC LIMIT ?4

-- name: before
SELECT before FROM trail_entry WHERE number = ?

-- name: link
INSERT OR IGNORE INTO cluster_trail (cluster, entry) VALUES (?, ?)
