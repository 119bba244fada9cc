-- name: edits
SELECT (SELECT min(serial) FROM crash_edit), (SELECT max(serial) FROM crash_edit)

-- name: edited
SELECT DISTINCT crash FROM crash_edit WHERE serial > ?

-- name: rows
-- After the first two, in the order of enum trait.
SELECT time, cpu, number, host, program, label, cluster, cpu_model, build_id, symbol, tags, labels, stack, modules
FROM crash WHERE number BETWEEN ? AND ? ORDER BY number

-- name: names
SELECT number, lower(text) FROM name WHERE number > ? ORDER BY number

-- name: signatures
SELECT number, lower(signature) FROM cluster WHERE number > ? ORDER BY number

-- name: objects
SELECT number, iif(substr(body, 1, 1) = '{', body, '') FROM part WHERE number > ? ORDER BY number
