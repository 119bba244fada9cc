-- name: listed_cluster
-- A row of the view `clusters`, with what the crash table knows as parameters.
SELECT json_object('id', id, 'label', ?, 'signature', signature, 'crashes', ?, 'hosts', ?,
                   'first_seen', strftime('%Y-%m-%dT%H:%M:%SZ', ? / 1000000, 'unixepoch'),
                   'last_seen', strftime('%Y-%m-%dT%H:%M:%SZ', ? / 1000000, 'unixepoch'),
                   'state', ifnull(state, 'open'), 'note', note, 'ticket', ticket, 'first_release', ?, 'last_release', ?,
                   'resolved_in', resolved_in, 'url', ?)
FROM cluster LEFT JOIN decision ON cluster = number WHERE number = ?

-- name: crashes
SELECT json_object('id', id, 'number', number, 'time', time, 'host', host, 'cpu', cpu, 'program', program,
                   'build_id', build_id, 'release', release, 'label', label, 'signature', signature,
                   'cluster_id', cluster_id)
FROM crashes WHERE number IN (SELECT value FROM json_each(?)) ORDER BY number DESC LIMIT ? OFFSET ?

-- name: hosts
SELECT json_set(body, '$.alive',
                json(iif(finish IS NULL OR finish > strftime('%s', 'now') * 1000000, 'true', 'false'))) AS body
FROM snapshot_host
WHERE (?1 IS NULL OR verdict = ?1) AND (?2 IS NULL OR host IN (SELECT key FROM json_each(?2)))
  AND (?3 IS NULL OR json_extract(body, '$.mark') GLOB iif(?3 = 'any', '*', ?3))
ORDER BY rowid LIMIT ?4 OFFSET ?5

-- name: failures
SELECT json_object('source', source, 'reason', reason, 'time', time, 'transient', json(iif(transient, 'true', 'false')),
                   'attempts', attempts)
FROM failures ORDER BY time DESC, source LIMIT ? OFFSET ?
