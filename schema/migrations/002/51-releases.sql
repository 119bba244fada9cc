ALTER TABLE crash ADD COLUMN release INTEGER REFERENCES name;
-- The build id of the shared library that holds its symbol.
ALTER TABLE crash ADD COLUMN library INTEGER REFERENCES name;

CREATE TABLE release (
    name INTEGER PRIMARY KEY REFERENCES name,
    version TEXT,         -- sorts as version numbers do; NULL for a name that is not one. See base/version.h
    time INTEGER NOT NULL -- of its earliest crash, or of the arrival of one that has no time
);

-- What `symbols push --release` said.
CREATE TABLE build_release (build_id TEXT PRIMARY KEY, release TEXT NOT NULL) WITHOUT ROWID;

-- As `build`, for every module that a crashed process had loaded.
CREATE TABLE module_build (build_id TEXT PRIMARY KEY, time INTEGER NOT NULL, crash INTEGER NOT NULL) WITHOUT ROWID;

ALTER TABLE decision ADD COLUMN resolved_in TEXT;    -- a release, which need not have been seen yet
ALTER TABLE decision ADD COLUMN newest_library TEXT; -- as newest_build

-- A library could not regress a cluster when the crashes up to this one arrived, and they are no news now.
ALTER TABLE state ADD COLUMN libraries_after INTEGER NOT NULL DEFAULT 0;
UPDATE state SET libraries_after = coalesce((SELECT max(number) FROM crash), 0);

INSERT INTO module_build (build_id, time, crash)
SELECT json_extract(module.value, '$.build_id') AS id, min(time), min(first)
FROM (SELECT modules, coalesce(min(time), strftime('%s', 'now') * 1000000) AS time, min(number) AS first
      FROM crash GROUP BY modules)
CROSS JOIN part ON part.number = modules
CROSS JOIN json_each(body) AS module
WHERE json_extract(module.value, '$.build_id') IS NOT NULL
GROUP BY 1;

-- The releases of stored crashes, as schema/crashes/releases.c finds those of new ones.
CREATE TEMP TABLE found AS
SELECT labels, modules, build_id,
       coalesce((SELECT coalesce(nullif(json_extract(body, '$.release'), ''), nullif(json_extract(body, '$.version'), ''))
                 FROM part WHERE number = labels),
                (SELECT nullif(json_extract(value, '$.version'), '') FROM part, json_each(body)
                 WHERE number = modules
                       AND json_extract(value, '$.build_id') = (SELECT text FROM name WHERE number = build_id)))
           AS release
FROM (SELECT DISTINCT labels, modules, build_id FROM crash);
DELETE FROM found WHERE release IS NULL;
CREATE INDEX temp.found_by_parts ON found (labels, modules, build_id);
INSERT OR IGNORE INTO name (text) SELECT release FROM found;
UPDATE crash SET release = name.number
FROM found JOIN name ON text = found.release
WHERE found.labels IS crash.labels AND found.modules IS crash.modules AND found.build_id IS crash.build_id;
DROP TABLE found;

CREATE INDEX crash_by_release ON crash (cluster, release, time) WHERE release IS NOT NULL;

INSERT INTO release (name, version, time)
SELECT release, version_key((SELECT text FROM name WHERE number = release)),
       coalesce(min(time), strftime('%s', 'now') * 1000000)
FROM crash WHERE release IS NOT NULL GROUP BY release;

DROP VIEW clusters;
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
       (SELECT ticket FROM decision WHERE cluster = cluster.number) AS ticket,
       (SELECT text FROM release JOIN name ON name.number = release.name
        WHERE release.name IN (SELECT crash.release FROM crash WHERE cluster = cluster.number AND crash.release IS NOT NULL)
        ORDER BY version, time, text LIMIT 1) AS first_release,
       (SELECT text FROM release JOIN name ON name.number = release.name
        WHERE release.name IN (SELECT crash.release FROM crash WHERE cluster = cluster.number AND crash.release IS NOT NULL)
        ORDER BY version DESC, time DESC, text DESC LIMIT 1) AS last_release,
       (SELECT resolved_in FROM decision WHERE cluster = cluster.number) AS resolved_in
FROM cluster
WHERE EXISTS (SELECT 1 FROM cluster_day WHERE cluster_day.cluster = cluster.number);
