-- name: failures
SELECT count(*) FROM failure WHERE time >= ?

-- name: regressed
SELECT cluster FROM decision WHERE state = 'regressed' AND time >= ?

-- name: cluster
SELECT id, signature, coalesce(state, 'open') AS state, ticket, ? AS crashes, ? AS hosts
FROM cluster LEFT JOIN decision ON decision.cluster = cluster.number WHERE number = ?

-- name: suspects
SELECT host, cpu, since, next_step,
       (SELECT count(*) FROM name JOIN crash ON crash.host = name.number
        WHERE name.text = hosts.host AND time BETWEEN ?1 AND ?2) AS crashes
FROM hosts WHERE verdict = 'suspect' AND alive
