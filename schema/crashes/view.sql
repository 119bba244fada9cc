-- name: start
-- Subqueries, not joins, so that a query pays only for the columns that it uses. The record's other fields
-- and each feature are added between the two halves.
CREATE VIEW crashes AS
SELECT crash.id,
       crash.number,
       (SELECT id FROM cluster WHERE number = crash.cluster) AS cluster_id,
       (SELECT text FROM name WHERE number = crash.label) AS label,
       (SELECT signature FROM cluster WHERE number = crash.cluster) AS signature,
       (SELECT text FROM name WHERE number = crash.symbol) AS symbol,
       strftime('%Y-%m-%dT%H:%M:%S', crash.time / 1000000, 'unixepoch')
           || rtrim(rtrim(printf('.%06d', crash.time % 1000000), '0'), '.') || 'Z' AS time,
       (SELECT text FROM name WHERE number = crash.host) AS host,
       crash.cpu,
       (SELECT text FROM name WHERE number = crash.cpu_model) AS cpu_model,
       (SELECT text FROM name WHERE number = crash.program) AS program,
       (SELECT text FROM name WHERE number = crash.build_id) AS build_id,
       (SELECT text FROM name WHERE number = crash.release) AS release,
       1 AS format

-- name: end
FROM crash

-- name: stored
SELECT sql FROM sqlite_master WHERE type = 'view' AND name = 'crashes'
