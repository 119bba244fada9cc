-- name: exists
SELECT EXISTS (SELECT 1 FROM specimen WHERE crash = ?)

-- name: count
SELECT count(*) FROM (SELECT 1 FROM specimen WHERE cluster = ? AND build_id IS ? LIMIT ?)

-- name: put
INSERT OR REPLACE INTO specimen (crash, cluster, build_id, bytes) VALUES (?, ?, ?, ?)

-- name: load
SELECT bytes FROM specimen WHERE crash = ?

-- name: all
SELECT crash FROM specimen ORDER BY crash

-- name: outdated
SELECT specimens_outdated FROM state

-- name: deliberate
-- A condition on the view `crashes`.
id IN (SELECT crash_id FROM specimens) AND (aborted OR signal IN ('SIGILL', 'SIGTRAP'))

-- name: renewed
UPDATE state SET specimens_outdated = 0

-- name: missing_symbols
-- The parameter has [list of modules, crashes, latest time] for each list that the crash table has.
WITH kept AS MATERIALIZED (
    SELECT crash.modules, count(*) AS specimens
    FROM specimen CROSS JOIN crash ON crash.number = specimen.crash GROUP BY crash.modules
), wanted AS MATERIALIZED (
    SELECT json_extract(value, '$[0]') AS modules, json_extract(value, '$[1]') AS crashes,
           ifnull(specimens, 0) AS specimens, nullif(json_extract(value, '$[2]'), -1) AS latest
    FROM json_each(?) LEFT JOIN kept ON kept.modules = json_extract(value, '$[0]')
)
SELECT min(json_extract(item.value, '$.name')) AS module,
       json_extract(item.value, '$.build_id') AS build_id,
       iif(json_extract(item.value, '$.symbols') = 'missing', 'binary', 'debug info') AS missing,
       sum(wanted.crashes) AS crashes,
       sum(wanted.specimens) AS specimens,
       strftime('%Y-%m-%dT%H:%M:%SZ', max(wanted.latest) / 1000000, 'unixepoch') AS last_seen
FROM wanted CROSS JOIN part ON part.number = wanted.modules CROSS JOIN json_each(part.body) AS item
WHERE json_extract(item.value, '$.symbols') IN ('missing', 'names')
GROUP BY coalesce(json_extract(item.value, '$.build_id'), json_extract(item.value, '$.name')), missing
ORDER BY sum(wanted.crashes) DESC, missing, module
