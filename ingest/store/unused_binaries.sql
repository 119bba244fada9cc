-- name: needed
SELECT json_extract(item.value, '$.build_id')
FROM part, json_each(part.body) AS item WHERE part.number IN (SELECT modules FROM crash)
UNION SELECT text FROM name WHERE number IN (SELECT build_id FROM crash)
