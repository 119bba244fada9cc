-- The view `crashes` has a column for each feature, so it is made from schema/crashes/view.sql on opening.

CREATE VIEW frames AS
SELECT crash.id AS crash_id,
       item.key AS depth,
       (SELECT text FROM name WHERE number = frame.module) AS module,
       iif(frame.offset IS NULL, NULL, printf('0x%x', frame.offset)) AS offset,
       frame.function,
       (SELECT text FROM name WHERE number = frame.file) AS file,
       frame.line,
       frame.inline,
       (SELECT text FROM name WHERE number = frame.trust) AS trust,
       frame.omitted
FROM crash
CROSS JOIN part ON part.number = crash.stack
CROSS JOIN json_each(part.body) AS item
CROSS JOIN frame ON frame.number = item.value;

CREATE VIEW tags AS
SELECT crash.id AS crash_id, item.value AS tag
FROM crash CROSS JOIN part ON part.number = crash.tags CROSS JOIN json_each(part.body) AS item;

CREATE VIEW labels AS
SELECT crash.id AS crash_id, item.key, item.value
FROM crash CROSS JOIN part ON part.number = crash.labels CROSS JOIN json_each(part.body) AS item;

CREATE VIEW modules AS
SELECT crash.id AS crash_id,
       json_extract(item.value, '$.name') AS name,
       json_extract(item.value, '$.build_id') AS build_id,
       json_extract(item.value, '$.version') AS version,
       json_extract(item.value, '$.symbols') AS symbols
FROM crash CROSS JOIN part ON part.number = crash.modules CROSS JOIN json_each(part.body) AS item;

CREATE VIEW problems AS
SELECT crash.id AS crash_id, item.value AS problem
FROM crash
CROSS JOIN crash_detail AS detail USING (number)
CROSS JOIN part ON part.number = detail.problems
CROSS JOIN json_each(part.body) AS item;

CREATE VIEW registers AS
SELECT crash.id AS crash_id,
       item.value AS name,
       '0x' || coalesce(nullif(ltrim(lower(hex(substr(register_values, 8 * item.key + 1, 8))), '0'), ''), '0')
           AS value
FROM crash
CROSS JOIN crash_detail AS detail USING (number)
CROSS JOIN part ON part.number = detail.register_names
CROSS JOIN json_each(part.body) AS item;

CREATE VIEW red_zone AS
SELECT crash.id AS crash_id,
       json_extract(item.value, '$.offset') AS offset,
       '0x' || coalesce(nullif(ltrim(lower(hex(substr(red_zone_values, 8 * item.key + 1, 8))), '0'), ''),
                        substr(json_extract(item.value, '$.value'), 3)) AS value,
       json_extract(item.value, '$.kind') AS kind,
       json_extract(item.value, '$.points_at') AS points_at
FROM crash
CROSS JOIN crash_detail AS detail USING (number)
CROSS JOIN part ON part.number = detail.red_zone
CROSS JOIN json_each(part.body) AS item;

CREATE VIEW clusters AS
SELECT id,
       (SELECT text FROM cluster_day JOIN name ON name.number = label WHERE cluster = cluster.number
        GROUP BY text ORDER BY sum(crashes) DESC, text LIMIT 1) AS label,
       signature,
       (SELECT sum(crashes) FROM cluster_day WHERE cluster = cluster.number) AS crashes,
       (SELECT count(DISTINCT host) FROM crash WHERE cluster = cluster.number) AS hosts,
       strftime('%Y-%m-%dT%H:%M:%SZ', (SELECT min(time) FROM crash WHERE cluster = cluster.number) / 1000000,
                'unixepoch') AS first_seen,
       strftime('%Y-%m-%dT%H:%M:%SZ', (SELECT max(time) FROM crash WHERE cluster = cluster.number) / 1000000,
                'unixepoch') AS last_seen,
       coalesce((SELECT state FROM decision WHERE cluster = cluster.number), 'open') AS state,
       (SELECT note FROM decision WHERE cluster = cluster.number) AS note,
       (SELECT ticket FROM decision WHERE cluster = cluster.number) AS ticket
FROM cluster
WHERE EXISTS (SELECT 1 FROM cluster_day WHERE cluster_day.cluster = cluster.number);

CREATE VIEW cluster_aliases AS
SELECT old.id AS alias, old.signature, live.id AS cluster_id
FROM cluster AS old JOIN cluster AS live ON live.number = old.successor;

CREATE VIEW daily_counts AS
SELECT iif(day < 0, NULL, date(day * 86400, 'unixepoch')) AS day,
       (SELECT id FROM cluster WHERE number = cluster_day.cluster) AS cluster_id,
       (SELECT text FROM name WHERE number = cluster_day.label) AS label,
       crashes
FROM cluster_day;
