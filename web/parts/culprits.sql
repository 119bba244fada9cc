-- name: commonest
-- The parameter is a JSON list of crashes' numbers.
SELECT culprit, count(*) FROM json_each(?) AS item CROSS JOIN crash_detail ON number = item.value
WHERE culprit IS NOT NULL GROUP BY culprit ORDER BY 2 DESC, culprit LIMIT 5
