-- name: edits
SELECT (SELECT min(serial) FROM crash_edit), (SELECT max(serial) FROM crash_edit)

-- name: edited
SELECT DISTINCT crash FROM crash_edit WHERE serial > ? ORDER BY crash DESC

-- name: rows
-- After the first two, in the order of enum trait.
SELECT time, cpu, number, host, program, label, cluster, cpu_model, build_id, symbol, tags, labels, stack, modules
FROM crash WHERE number BETWEEN ? AND ? ORDER BY number
