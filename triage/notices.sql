-- ?1 is the time, where there is one.

-- name: any_change
SELECT changes IS NOT (SELECT changes FROM state) OR snapshot IS NOT (SELECT changes FROM snapshot)
       OR EXISTS (SELECT 1 FROM notice WHERE due <= ?1 AND body IS NULL)
FROM notice_cursor

-- name: advance
UPDATE notice_cursor
SET crash = max(crash, coalesce((SELECT max(crash) FROM arrival), 0)),
    changes = (SELECT changes FROM state),
    snapshot = (SELECT changes FROM snapshot)

-- name: forget_arrivals
-- Rows are in order of time, so this reads only what it removes.
DELETE FROM arrival
WHERE crash < coalesce((SELECT crash FROM arrival WHERE time > ?1 - 86400000000 ORDER BY crash LIMIT 1), 1 << 62)

-- name: hold_truncated
-- A core that is cut short may be still being written. Its notice is held, without a body, for up to two minutes,
-- whichever cluster it is in for now.
INSERT OR IGNORE INTO notice (kind, occasion, crash, time, due)
SELECT 'new', id, crash.number, ?1, ?1 + 120000000
FROM arrival CROSS JOIN crash ON crash.number = arrival.crash CROSS JOIN part ON part.number = crash.features
WHERE arrival.crash > (SELECT crash FROM notice_cursor) AND json_extract(body, '$.truncated')

-- name: drop_held
-- When the time is up or the rest has come, it is news only if add_new would find it so.
DELETE FROM notice
WHERE due IS NOT NULL AND body IS NULL
      AND EXISTS (SELECT 1 FROM crash AS own LEFT JOIN part ON part.number = own.features
                  WHERE own.number = notice.crash AND (due <= ?1 OR json_extract(part.body, '$.truncated') IS NOT 1)
                        AND (own.cluster IN (SELECT cluster FROM decision WHERE state = 'ignored')
                             OR EXISTS (SELECT 1 FROM crash WHERE cluster = own.cluster
                                        AND (number < own.number OR time < ?1 - 86400000000))
                             OR EXISTS (SELECT 1 FROM notice AS told CROSS JOIN crash ON crash.number = told.crash
                                        WHERE told.kind = 'new' AND told.body IS NOT NULL AND cluster = own.cluster)))

-- name: free_held
UPDATE notice SET body = '{}', due = ?1
WHERE due IS NOT NULL AND body IS NULL
      AND (due <= ?1 OR (SELECT json_extract(part.body, '$.truncated') FROM crash JOIN part ON part.number = features
                         WHERE crash.number = notice.crash) IS NOT 1)

-- name: add_new
-- A crash that has been looked at is never looked at again, so a change of its signature makes no news.
INSERT OR IGNORE INTO notice (kind, occasion, crash, time, due, body)
SELECT 'new', id, number, ?1, ?1, '{}'
FROM (SELECT cluster AS fresh, min(number) AS first FROM arrival CROSS JOIN crash ON number = arrival.crash
      WHERE arrival.crash > (SELECT crash FROM notice_cursor) GROUP BY cluster)
JOIN crash ON number = first
WHERE NOT EXISTS (SELECT 1 FROM crash WHERE cluster = fresh AND (number < first OR time < ?1 - 86400000000))
      AND fresh NOT IN (SELECT cluster FROM decision WHERE state = 'ignored')
ORDER BY number

-- name: add_regressed
INSERT OR IGNORE INTO notice (kind, occasion, crash, time, due, body)
SELECT 'regressed', id, number, ?1, ?1, '{}'
FROM decision CROSS JOIN arrival ON arrival.crash = regressed_by CROSS JOIN crash ON number = regressed_by
WHERE state = 'regressed'

-- name: with_arrivals
SELECT cluster, max(number) FROM arrival CROSS JOIN crash ON number = arrival.crash
WHERE arrival.crash > (SELECT crash FROM notice_cursor)
      AND cluster NOT IN (SELECT cluster FROM decision WHERE state = 'ignored')
GROUP BY cluster

-- name: prolong_spike
UPDATE notice SET lasted_until = ?1
WHERE kind = 'spike' AND lasted_until > ?1 - 86400000000 AND (SELECT cluster FROM crash WHERE number = notice.crash) = ?2
RETURNING 1

-- name: add_spike
INSERT OR IGNORE INTO notice (kind, occasion, crash, time, due, lasted_until, body)
SELECT 'spike', id, number, ?1, ?1, ?1, json_object('crashes', ?3, 'usual', ?4) FROM crash WHERE number = ?2

-- name: add_suspects
-- A host is news once for each life, and again after each mark. One that only a back-fill has shown up gets a
-- row without a body, so that its next crash does not tell of it either.
INSERT OR IGNORE INTO notice (kind, occasion, time, due, body)
SELECT 'suspect', occasion, ?1, iif(live, ?1, NULL), iif(live, body, NULL)
FROM (SELECT json_array(host, json_extract(body, '$.from'),
                        (SELECT max(time) FROM host_mark WHERE host IN (suspect.host, physical_host))) AS occasion,
             json_object('host', host, 'cpu', json_extract(body, '$.cpu'), 'reasons', json_extract(body, '$.reasons'),
                         'next_step', json_extract(body, '$.next_step')) AS body,
             EXISTS (SELECT 1 FROM name JOIN crash ON crash.host = name.number
                     JOIN arrival ON arrival.crash = crash.number WHERE name.text = suspect.host) AS live
      FROM snapshot_host AS suspect
      WHERE verdict = 'suspect' AND coalesce(finish, ?1) >= ?1
            AND (SELECT snapshot FROM notice_cursor) IS NOT (SELECT changes FROM snapshot))

-- name: due
-- The cluster is looked up now, since late symbols may have given it a better name.
SELECT json_patch(json_object('number', notice.number, 'attempts', attempts, 'kind', kind,
                              'time', strftime('%Y-%m-%dT%H:%M:%SZ', notice.time / 1000000, 'unixepoch'),
                              'cluster_id', cluster_id, 'signature', signature, 'program', program, 'host', host,
                              'crash_id', crashes.id, 'ticket', (SELECT ticket FROM clusters WHERE id = cluster_id)),
                  body),
       iif(kind = 'new', notice.crash, NULL)
FROM notice LEFT JOIN crashes ON crashes.number = notice.crash
WHERE due <= ?1 AND body IS NOT NULL AND notice.number NOT IN (SELECT value FROM json_each(?2))
ORDER BY due, notice.number LIMIT 1

-- name: attempted
UPDATE notice SET attempts = ?4, problem = ?2, due = ?3 WHERE number = ?1
