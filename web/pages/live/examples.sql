-- name: Crashes by mechanism
SELECT label, count(*) AS crashes, count(DISTINCT host) AS hosts
FROM crashes
GROUP BY label
ORDER BY crashes DESC

-- name: The largest clusters of the last week
SELECT cluster_id, label, sum(crashes) AS crashes
FROM daily_counts
WHERE day >= date('now', '-7 days')
GROUP BY cluster_id
ORDER BY crashes DESC
LIMIT 20

-- name: Functions that hide several mechanisms
SELECT symbol, group_concat(DISTINCT label) AS labels, count(*) AS crashes
FROM crashes
GROUP BY symbol
HAVING count(DISTINCT label) > 1
ORDER BY crashes DESC

-- name: A function anywhere on the stack
SELECT crash_id, depth, function, file, line
FROM frames
WHERE function LIKE '%main%'
LIMIT 100

-- name: Signs of bad hardware, by CPU
SELECT host, cpu, count(*) AS crashes, count(DISTINCT cluster_id) AS clusters
FROM crashes
WHERE label IN ('misaligned-stack', 'machine-check')
   OR id IN (SELECT crash_id FROM tags WHERE tag IN ('bit-flip', 'impossible-fault'))
GROUP BY host, cpu
ORDER BY clusters DESC

-- name: Crashes by region, zone or commit
SELECT key, value, count(*) AS crashes
FROM labels
GROUP BY key, value
ORDER BY crashes DESC
LIMIT 100

-- name: Crash loops
SELECT host, program, substr(time, 1, 13) AS hour, count(*) AS crashes
FROM crashes
GROUP BY host, program, hour
HAVING crashes >= 5
ORDER BY crashes DESC

-- name: Flagged hosts
SELECT host, verdict, cpu, since, next_step
FROM hosts
WHERE verdict != 'ok'
