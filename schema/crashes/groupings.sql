-- name: ties
SELECT grouping, signature, longer, kind = 'split' FROM grouping_crash JOIN grouping ON number = grouping
WHERE crash = ? ORDER BY grouping

-- name: any_grouped
SELECT 1 FROM grouping_signature LIMIT 1

-- name: is_grouped
SELECT 1 FROM grouping_signature WHERE signature = ? LIMIT 1

-- name: more
SELECT max(more) FROM grouping_signature WHERE signature = ?

-- name: signature
SELECT signature FROM cluster WHERE number = ?

-- name: head
-- Of the merges that share signatures, the last decides, since the earlier ones had made its clusters.
WITH RECURSIVE joined (merge) AS (
    SELECT grouping FROM grouping_signature WHERE signature = ?1 AND more = 0
    UNION
    SELECT other.grouping
    FROM joined CROSS JOIN grouping_signature AS own ON own.grouping = merge
    CROSS JOIN grouping_signature AS other ON other.signature = own.signature AND other.more = 0
)
SELECT head FROM grouping WHERE number = (SELECT max(merge) FROM joined)

-- name: outside
-- The crashes of signature ?1, and of all that are merged with it, that are not in cluster ?2.
WITH RECURSIVE joined (signature) AS (
    SELECT ?1
    UNION
    SELECT other.signature
    FROM joined CROSS JOIN grouping_signature AS own ON own.signature = joined.signature AND own.more = 0
    CROSS JOIN grouping_signature AS other ON other.grouping = own.grouping
)
SELECT number FROM crash WHERE cluster IN (SELECT signature FROM joined WHERE signature != ?2)
UNION ALL
SELECT number FROM crash_signature CROSS JOIN crash ON number = crash_signature.crash
WHERE signature IN joined AND cluster != ?2

-- name: with_signature
SELECT number FROM crash WHERE cluster = ?1 UNION ALL SELECT crash FROM crash_signature WHERE signature = ?1

-- name: move_tie
UPDATE grouping_crash SET signature = ?2 WHERE grouping = ?1 AND crash = ?3

-- name: take_signature
INSERT OR IGNORE INTO grouping_signature (signature, grouping, more, stated)
SELECT ?2, number, more, 0 FROM grouping WHERE number = ?1

-- name: drop_signature
DELETE FROM grouping_signature
WHERE grouping = ?1 AND signature = ?2 AND NOT stated
      AND NOT EXISTS (SELECT 1 FROM grouping_crash WHERE grouping = ?1 AND signature = ?2)

-- name: move_head
-- Once the last of the origin's crashes has left signature ?2: to the one that took most of them.
UPDATE grouping
SET head = coalesce((SELECT signature FROM grouping_crash JOIN grouping ON number = grouping WHERE grouping = ?1
                     GROUP BY signature ORDER BY sum(part = origin) DESC, count(*) DESC, signature LIMIT 1), head)
WHERE number = ?1 AND head = ?2
      AND NOT EXISTS (SELECT 1 FROM grouping_crash WHERE grouping = ?1 AND signature = ?2 AND part = origin)

-- name: set_longer
UPDATE grouping_crash SET longer = ?2, part = coalesce(part, ?2) WHERE grouping = ?1 AND crash = ?3

-- name: of_other_parts
-- Crashes that split ?1 once told from crash ?3, and that now have its signature: those of the parts that are
-- next to its own in the index, which takes no scan.
WITH own AS (SELECT part FROM grouping_crash WHERE crash = ?3 AND grouping = ?1)
SELECT * FROM (SELECT crash FROM grouping_crash WHERE grouping = ?1 AND longer = ?2 AND part < (SELECT part FROM own)
               ORDER BY part DESC LIMIT 1)
UNION ALL
SELECT * FROM (SELECT crash FROM grouping_crash WHERE grouping = ?1 AND longer = ?2 AND part > (SELECT part FROM own)
               ORDER BY part LIMIT 1)

-- name: deepen
UPDATE grouping_signature SET more = ?3 WHERE grouping = ?1 AND signature = ?2

-- name: forget_signatures
DELETE FROM crash_signature WHERE crash = ?

-- name: note_signature
INSERT OR IGNORE INTO crash_signature (crash, signature) VALUES (?, ?)

-- name: make_alias
-- A signature that was split keeps leading to one part. ?3 is 1 for one that was merged.
UPDATE cluster SET successor = ?2
WHERE number = ?1 AND successor IS NOT ?2 AND (?3 OR successor IS NULL)
      AND NOT EXISTS (SELECT 1 FROM cluster_day WHERE cluster = ?1)

-- name: join_merges
INSERT OR IGNORE INTO grouping_crash (crash, grouping, signature, part)
SELECT ?1, number, ?2,
       coalesce((SELECT part FROM grouping_crash WHERE grouping = number AND signature = ?2), iif(head = ?2, origin, ?2))
FROM grouping_signature JOIN grouping ON number = grouping_signature.grouping
WHERE signature = ?2 AND kind = 'merge'

-- name: join_split
INSERT OR IGNORE INTO grouping_crash (crash, grouping, signature, longer, part)
SELECT ?1, grouping, ?2, ?3,
       coalesce((SELECT part FROM grouping_crash AS other WHERE other.grouping = own.grouping AND longer = ?3), ?3)
FROM grouping_signature AS own WHERE signature = ?2 AND more > 0 ORDER BY more DESC LIMIT 1
