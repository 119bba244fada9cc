-- name: version
SELECT json_array(rules, (SELECT changes || ' ' || method FROM snapshot)) FROM state

-- name: judged_hosts
SELECT count(DISTINCT host) FROM snapshot_host

-- name: hourly_prices
SELECT cluster, json_extract(body, '$.hourly_price') AS price FROM snapshot_cohort WHERE cluster AND price IS NOT NULL

-- name: cluster
SELECT id, signature, ifnull(state, 'open') AS state, ticket
FROM cluster LEFT JOIN decision ON cluster = number WHERE number = ?

-- name: crash_id
SELECT id FROM crash WHERE number = ?

-- name: returned_from
SELECT returned_from FROM crash_detail INDEXED BY crash_returner WHERE number = ? AND returned_from IS NOT NULL

-- name: has_specimen
SELECT 1 FROM specimen WHERE crash = ?

-- name: part_items
SELECT key, value FROM json_each((SELECT body FROM part WHERE number = ?))

-- name: lacking_modules
SELECT json_extract(value, '$.name') AS module, json_extract(value, '$.build_id') AS build_id,
       json_extract(value, '$.symbols') AS symbols
FROM json_each((SELECT body FROM part WHERE number = ?)) WHERE symbols IN ('missing', 'names')

-- name: marks
SELECT host, kind AS mark, time, note FROM host_mark
WHERE host = ?1 OR host IN (SELECT physical_host FROM snapshot_host WHERE host = ?1) ORDER BY time DESC LIMIT 10

-- name: failure_count
SELECT count(*) FROM failure

-- name: failures
SELECT source, reason, time, transient, (SELECT attempts FROM input WHERE input.source = chosen.input) AS attempts
FROM (SELECT * FROM failure ORDER BY time DESC, input DESC, source DESC LIMIT ? OFFSET ?) AS chosen

-- name: has_profiles
SELECT EXISTS (SELECT 1 FROM profiles)

-- name: settled_state
SELECT state FROM decision
WHERE cluster = (SELECT ifnull(successor, number) FROM cluster WHERE id = ?) AND state IN ('resolved', 'ignored')

-- name: trusted_frame
SELECT function, (SELECT text FROM name WHERE number = module) FROM frame
WHERE number = ? AND (SELECT text FROM name WHERE number = trust) IS NOT 'scan'
