-- name: stacks
SELECT min(number), count(*) FROM (SELECT number, stack FROM crash WHERE cluster = ? ORDER BY time DESC LIMIT ?)
GROUP BY stack ORDER BY count(*) DESC, stack LIMIT ?

-- name: merge
-- The last merge that a cluster is in.
SELECT max(grouping) FROM grouping_signature WHERE signature = ? AND more = 0

-- name: built_upon
-- A later merge or split of one of the parts of split ?1.
SELECT max(grouping) FROM grouping_signature
WHERE grouping > ?1 AND signature IN (SELECT longer FROM grouping_crash WHERE grouping = ?1 AND longer IS NOT NULL)

-- name: summary
SELECT summary FROM trail_entry WHERE number = ?
