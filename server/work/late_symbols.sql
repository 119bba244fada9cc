-- name: last
SELECT max(number) FROM crash

-- name: specimens
SELECT crash.number, crash.modules
FROM specimen CROSS JOIN crash ON crash.number = specimen.crash
WHERE specimen.crash > ? AND specimen.crash <= ?

-- name: lacking
SELECT json_extract(item.value, '$.build_id') AS build_id, json_extract(item.value, '$.symbols') = 'missing'
FROM part CROSS JOIN json_each(part.body) AS item
WHERE part.number = ? AND json_extract(item.value, '$.symbols') IN ('missing', 'names') AND build_id IS NOT NULL
