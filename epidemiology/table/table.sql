-- name: version
SELECT changes, (SELECT min(serial) FROM crash_edit), (SELECT max(serial) FROM crash_edit),
       (SELECT max(number) FROM crash)
FROM state

-- name: edited
SELECT DISTINCT crash FROM crash_edit WHERE serial > ?

-- name: rows
-- After the first two, the columns are in the order of enum crash_column.
SELECT time, cpu, number, host, program, label, cluster, build_id, release, symbol, cpu_model, tags, labels, stack,
       modules
FROM crash WHERE number BETWEEN ? AND ? ORDER BY number

-- name: names
SELECT number, text FROM name WHERE number > ? ORDER BY number

-- name: cluster_ids
SELECT number, id FROM cluster WHERE number > ? ORDER BY number

-- name: signatures
SELECT number, signature FROM cluster WHERE number > ? ORDER BY number

-- name: parts
-- Labels are objects and tags are arrays of texts. Stacks and modules, which are far larger, are left out.
SELECT number, iif(substr(body, 2, 1) = '"', body, '') FROM part WHERE number > ? ORDER BY number

-- name: name_number
SELECT number FROM name WHERE text = ?

-- name: states
SELECT cluster, state FROM decision WHERE state != 'open'
