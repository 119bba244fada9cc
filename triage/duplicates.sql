-- name: typical
-- A crash with the commonest stack among the newest.
SELECT max(number), (SELECT min(time) FROM crash WHERE cluster = ?1), (SELECT max(time) FROM crash WHERE cluster = ?1),
       (SELECT sum(crashes) FROM cluster_day WHERE cluster = ?1)
FROM (SELECT number, stack FROM crash WHERE cluster = ?1 ORDER BY time DESC LIMIT 50)
GROUP BY stack ORDER BY count(*) DESC, 1 DESC LIMIT 1

-- name: candidates
-- Of the clusters in the list ?2, those with the best scores. Among equals, those come first that begin nearest to where
-- cluster ?1 ends, or end nearest to where it begins. A person has said that the parts of one split differ, and the
-- statistics have said so of two causes, or of a cluster that is on faulty hardware.
WITH named AS (
    SELECT number, cluster.id, signature, json_extract(value, '$[1]') AS score
    FROM json_each(?2) CROSS JOIN cluster ON number = json_extract(value, '$[0]')
),
own AS (SELECT id FROM cluster WHERE number = ?1),
two_causes AS MATERIALIZED (
    SELECT json_extract(value, '$.clusters') AS clusters FROM snapshot, json_each(body, '$.findings')
    WHERE json_extract(value, '$.kind') = 'split'
)
SELECT number, id, signature, coalesce((SELECT state FROM decision WHERE cluster = number), 'open')
FROM named
WHERE NOT EXISTS (SELECT 1 FROM grouping
                  WHERE EXISTS (SELECT 1 FROM grouping_crash WHERE grouping = grouping.number AND longer = ?1)
                        AND EXISTS (SELECT 1 FROM grouping_crash
                                    WHERE grouping = grouping.number AND longer = named.number))
      AND NOT EXISTS (SELECT 1 FROM snapshot_cohort WHERE cluster IN (named.number, ?1)
                                                          AND json_extract(body, '$.pattern') = 'hardware')
      AND named.id NOT IN (SELECT value FROM two_causes, json_each(clusters)
                           WHERE (SELECT id FROM own) IN (SELECT value FROM json_each(clusters)))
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
