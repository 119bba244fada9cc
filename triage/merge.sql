-- name: trail
SELECT json_group_array(entry) FROM cluster_trail WHERE cluster = ?

-- name: sample
-- A crash that was in cluster ?2 before merge ?1.
SELECT crash FROM grouping_crash WHERE grouping = ?1 AND part = ?2 LIMIT 1

-- name: changed_since
-- Whether cluster ?1 has a decision or a merge after entry ?2 that still stands.
SELECT 1 FROM cluster_trail CROSS JOIN trail_entry ON number = entry
WHERE cluster_trail.cluster = ?1 AND entry > ?2 AND kind IN ('decision', 'merge')
      AND number NOT IN (SELECT undoes FROM trail_entry WHERE undoes IS NOT NULL)
LIMIT 1

-- name: trim_trail
-- Of the time before merge ?2, cluster ?1 keeps only the entries in the list ?3.
DELETE FROM cluster_trail WHERE cluster = ?1 AND entry < ?2 AND entry NOT IN (SELECT value FROM json_each(?3))
