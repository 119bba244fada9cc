-- ?1 and ?2 bound the time. Going cluster by cluster lets the index on (cluster, time) do the work.

-- name: totals
SELECT count(*) AS crashes,
       (SELECT count(*) FROM cluster CROSS JOIN crash ON crash.cluster = cluster.number
        WHERE time >= ?1 - (?2 - ?1) AND time < ?1) AS crashes_before,
       count(DISTINCT host) AS hosts,
       count(DISTINCT cluster.number) AS clusters,
       (SELECT count(*) FROM failure WHERE time >= ?1) AS failures
FROM cluster CROSS JOIN crash ON crash.cluster = cluster.number
WHERE time BETWEEN ?1 AND ?2

-- name: clusters
SELECT cluster.number,
       CASE WHEN state = 'regressed' AND decision.time >= ?1 THEN 'regressed'
            WHEN (SELECT min(time) FROM crash WHERE crash.cluster = cluster.number) >= ?1 THEN 'new' END AS news,
       cluster.id,
       signature,
       coalesce(state, 'open') AS state,
       ticket,
       count(crash.number) AS crashes,
       count(DISTINCT host) AS hosts
FROM cluster
LEFT JOIN decision ON decision.cluster = cluster.number
LEFT JOIN crash ON crash.cluster = cluster.number AND crash.time BETWEEN ?1 AND ?2
WHERE state IS NOT 'ignored'
GROUP BY cluster.number HAVING crashes OR news = 'regressed'
ORDER BY crashes DESC, cluster.id

-- name: suspects
SELECT host, cpu, since, next_step,
       (SELECT count(*) FROM name JOIN crash ON crash.host = name.number
        WHERE name.text = hosts.host AND time BETWEEN ?1 AND ?2) AS crashes
FROM hosts WHERE verdict = 'suspect' AND alive
