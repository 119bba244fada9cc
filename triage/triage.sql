-- name: annotate
-- The cluster may have become an alias since the user looked.
INSERT INTO decision (cluster, state, time, last_crash, note, ticket)
SELECT coalesce(successor, number), 'open', ?2, 0, nullif(?3, ''), nullif(?4, '') FROM cluster WHERE number = ?1
ON CONFLICT (cluster) DO UPDATE SET note = nullif(coalesce(?3, note), ''), ticket = nullif(coalesce(?4, ticket), '')

-- name: set_state
UPDATE decision
SET state = ?3, time = ?2, regressed_by = NULL, conflict = NULL,
    last_crash = coalesce((SELECT max(number) FROM crash), 0),
    newest_build = (SELECT build_id FROM build
                    WHERE ?3 = 'resolved' AND build_id IN (SELECT build_id FROM crash WHERE cluster = decision.cluster)
                    ORDER BY time DESC, crash DESC LIMIT 1)
WHERE cluster = (SELECT coalesce(successor, number) FROM cluster WHERE number = ?1) AND state != ?3

-- name: describe
SELECT cluster.id AS cluster_id,
       coalesce(state, 'open') AS state,
       note,
       ticket,
       strftime('%Y-%m-%dT%H:%M:%SZ', decision.time / 1000000, 'unixepoch') AS state_since,
       CASE WHEN state = 'regressed'
            THEN 'It was resolved, and came back in a newer build'
                 || coalesce(' (' || substr((SELECT text FROM name WHERE number = crash.build_id), 1, 12) || ')', '')
                 || '.'
            WHEN conflict THEN 'It was reopened, because crashes in another state joined it.' END AS state_reason,
       crash.id AS regressed_by
FROM cluster
LEFT JOIN decision ON decision.cluster = cluster.number
LEFT JOIN crash ON crash.number = regressed_by
WHERE cluster.number = ?
