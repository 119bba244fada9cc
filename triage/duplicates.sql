-- name: typical
-- A crash with the commonest stack among the newest.
SELECT max(number), (SELECT min(time) FROM crash WHERE cluster = ?1), (SELECT max(time) FROM crash WHERE cluster = ?1),
       (SELECT sum(crashes) FROM cluster_day WHERE cluster = ?1)
FROM (SELECT number, stack FROM crash WHERE cluster = ?1 ORDER BY time DESC LIMIT 50)
GROUP BY stack ORDER BY count(*) DESC, 1 DESC LIMIT 1

-- name: candidates
-- Live clusters whose signatures name some of the functions ?2 to ?5, of which the first counts most. Among equals,
-- those come first that begin nearest to where cluster ?1 ends, or end nearest to where it begins. A person has
-- said that the parts of one split differ.
WITH named AS MATERIALIZED (
    SELECT number, id, signature,
           3 * (instr(signature, ?2) > 0) + coalesce(instr(signature, ?3) > 0, 0)
               + coalesce(instr(signature, ?4) > 0, 0) + coalesce(instr(signature, ?5) > 0, 0) AS score
    FROM cluster WHERE successor IS NULL AND number != ?1 AND score ORDER BY score DESC, number DESC LIMIT 1000
)
SELECT number, id, signature, coalesce((SELECT state FROM decision WHERE cluster = number), 'open')
FROM named
WHERE NOT EXISTS (SELECT 1 FROM grouping
                  WHERE EXISTS (SELECT 1 FROM grouping_crash WHERE grouping = grouping.number AND longer = ?1)
                        AND EXISTS (SELECT 1 FROM grouping_crash
                                    WHERE grouping = grouping.number AND longer = named.number))
ORDER BY score DESC,
         min(abs((SELECT min(time) FROM crash WHERE cluster = named.number) - (SELECT max(time) FROM crash WHERE cluster = ?1)),
             abs((SELECT max(time) FROM crash WHERE cluster = named.number) - (SELECT min(time) FROM crash WHERE cluster = ?1)))
LIMIT 40

-- name: share_code
-- Whether the last crashes of cluster ?1 and the first of cluster ?2 have a build or, without one, a release in
-- common. NULL if either has none.
WITH old AS (SELECT coalesce(build_id, release) AS code FROM crash WHERE cluster = ?1 ORDER BY time DESC LIMIT 200),
     new AS (SELECT coalesce(build_id, release) AS code FROM crash WHERE cluster = ?2 ORDER BY time LIMIT 200)
SELECT iif((SELECT count(code) FROM old) AND (SELECT count(code) FROM new),
           EXISTS (SELECT 1 FROM old WHERE code IN new), NULL)
