-- name: annotate
INSERT INTO decision (cluster, state, time, last_crash, note, ticket)
VALUES (?1, 'open', ?2, 0, nullif(?3, ''), nullif(?4, ''))
ON CONFLICT (cluster) DO UPDATE SET note = nullif(coalesce(?3, note), ''), ticket = nullif(coalesce(?4, ticket), '')

-- name: set_state
UPDATE decision
SET state = ?3, time = ?2, regressed_by = NULL, conflict = NULL, resolved_in = nullif(?4, ''),
    last_crash = coalesce((SELECT max(number) FROM crash), 0),
    newest_build = (SELECT build_id FROM build
                    WHERE ?3 = 'resolved' AND build_id IN (SELECT build_id FROM crash WHERE cluster = ?1)
                    ORDER BY time DESC, crash DESC LIMIT 1),
    newest_library = (SELECT build_id FROM module_build
                      WHERE ?3 = 'resolved'
                            AND build_id IN (SELECT text FROM name
                                             WHERE number IN (SELECT library FROM crash WHERE cluster = ?1))
                      ORDER BY time DESC, crash DESC LIMIT 1)
WHERE cluster = ?1

-- name: save
SELECT coalesce(state, 'open') AS state, note, ticket, time, last_crash, newest_build, newest_library, resolved_in,
       regressed_by, conflict
FROM (SELECT 1) LEFT JOIN decision ON cluster = ?

-- name: clear
DELETE FROM decision WHERE cluster = ?

-- name: restore
-- A cluster that nobody had decided about gets no row.
INSERT INTO decision (cluster, state, note, ticket, time, last_crash, newest_build, newest_library, resolved_in,
                      regressed_by, conflict)
SELECT ?1, json_extract(?3, '$.state'), json_extract(?3, '$.note'), json_extract(?3, '$.ticket'),
       coalesce(json_extract(?3, '$.time'), ?2), coalesce(json_extract(?3, '$.last_crash'), 0),
       json_extract(?3, '$.newest_build'), json_extract(?3, '$.newest_library'), json_extract(?3, '$.resolved_in'),
       json_extract(?3, '$.regressed_by'), json_extract(?3, '$.conflict')
WHERE coalesce(json_extract(?3, '$.time'), json_extract(?3, '$.note'), json_extract(?3, '$.ticket')) IS NOT NULL

-- name: describe
SELECT cluster.id AS cluster_id,
       coalesce(state, 'open') AS state,
       note,
       ticket,
       resolved_in,
       strftime('%Y-%m-%dT%H:%M:%SZ', decision.time / 1000000, 'unixepoch') AS state_since,
       CASE WHEN state = 'regressed' AND resolved_in IS NOT NULL
            THEN 'It was resolved in release ' || resolved_in || ', and came back'
                 || coalesce(' in ' || (SELECT text FROM name WHERE number = crash.release), '') || '.'
            WHEN state = 'regressed' AND library IS NOT NULL
                 AND EXISTS (SELECT 1 FROM build AS own JOIN build AS old ON old.build_id = newest_build
                             WHERE own.build_id = crash.build_id AND (own.time, own.crash) <= (old.time, old.crash))
            THEN 'It was resolved, and came back in a newer build of '
                 || (SELECT name || ' (' || substr(build_id, 1, 12) || ').' FROM modules
                     WHERE crash_id = crash.id AND build_id = (SELECT text FROM name WHERE number = library))
            WHEN state = 'regressed'
            THEN 'It was resolved, and came back in a newer build'
                 || coalesce(' (' || substr((SELECT text FROM name WHERE number = crash.build_id), 1, 12) || ')', '')
                 || '.'
            WHEN conflict THEN 'It was reopened, because crashes in another state joined it.' END AS state_reason,
       crash.id AS regressed_by
FROM cluster
LEFT JOIN decision ON decision.cluster = cluster.number
LEFT JOIN crash ON crash.number = regressed_by
WHERE cluster.number = ?
