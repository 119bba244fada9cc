-- name: crash
SELECT cluster, stack FROM crash WHERE number = ?

-- name: state
SELECT state FROM decision WHERE cluster = ?

-- name: plainly_known
-- Without a baseline, any earlier crash of its cluster is a witness for a crash with no commit, and the cluster's
-- first is one for a crash of another commit. That spares `witness`, which reads every crash of the cluster.
SELECT iif(json_extract(body, '$.commit') IS NULL,
           EXISTS (SELECT 1 FROM crash WHERE cluster = ?2 AND +number < ?1),
           json_extract(body, '$.commit') IS NOT (
               SELECT json_extract(first.body, '$.commit') FROM crash LEFT JOIN part AS first ON first.number = labels
               WHERE crash.number = (SELECT min(+number) FROM crash WHERE cluster = ?2)))
FROM crash AS own LEFT JOIN part ON part.number = own.labels
WHERE own.number = ?1 AND own.cluster = ?2 AND json_array_length(?3) = 0

-- name: witness
-- Whether cluster ?2 had a crash of baseline ?3 before the job of crash ?1 first hit it. The job's crashes are
-- sought in its own cluster as well, which is another if ?2 is a twin.
WITH own AS MATERIALIZED (
    SELECT cluster, json_extract(body, '$.commit') AS revision, json_extract(body, '$.branch') AS branch
    FROM crash LEFT JOIN part ON part.number = crash.labels WHERE crash.number = ?1
),
sighting AS MATERIALIZED (
    SELECT cluster, min(crash.number) AS first, (SELECT body FROM part WHERE number = labels) AS body
    FROM crash WHERE cluster IN (?2, (SELECT cluster FROM own)) AND crash.number < ?1 GROUP BY cluster, labels
),
wanted AS MATERIALIZED (
    SELECT json_extract(value, '$[0]') AS key, json_extract(value, '$[1]') AS value FROM json_each(?3)
)
SELECT 1 FROM sighting
WHERE cluster = ?2
      AND first < coalesce((SELECT min(first) FROM sighting, own
                            WHERE json_extract(body, '$.commit') = revision AND json_extract(body, '$.branch') IS branch), ?1)
      AND (SELECT count(DISTINCT key) FROM wanted)
          = (SELECT count(*) FROM json_each(sighting.body) AS label
             WHERE (label.key, label.value) IN (SELECT key, value FROM wanted))
LIMIT 1

-- name: same_build
SELECT DISTINCT other.stack, other.cluster
FROM crash AS own JOIN build USING (build_id)
CROSS JOIN crash AS other ON other.number BETWEEN build.crash AND own.number
WHERE own.number = ? AND +other.build_id = own.build_id AND +other.label = own.label AND other.cluster != own.cluster

-- name: sure
-- Whether the cluster of crash ?1 can speak for it: it is ignored, or, if ?2, it has met this stack in these builds.
SELECT cluster IN (SELECT cluster FROM decision WHERE state = 'ignored')
       OR (?2 AND EXISTS (SELECT 1 FROM crash WHERE cluster = own.cluster AND +number < ?1 AND stack = own.stack
                                                    AND modules IS own.modules AND build_id IS own.build_id))
FROM crash AS own WHERE number = ?1
