-- One life of a host name. A row without a start has always been there; one without a finish lasts until the
-- name's next row.
CREATE TABLE host_life (
    host TEXT NOT NULL,
    start INTEGER,
    finish INTEGER,
    cpu_model TEXT,
    cpus INTEGER,
    weight REAL,
    price REAL, -- of an hour
    labels TEXT, -- {key: value, ...}
    machine TEXT, -- what its agent tells it from a successor by
    by_agent INTEGER NOT NULL DEFAULT 0 -- the agent made the row, and keeps putting off its finish
);
CREATE UNIQUE INDEX host_life_by_start ON host_life (host, ifnull(start, -1));

-- The host, or the physical host, of this name started afresh at this time.
CREATE TABLE host_mark (
    host TEXT NOT NULL,
    time INTEGER NOT NULL,
    kind TEXT NOT NULL CHECK (kind IN ('drained', 'repaired')),
    note TEXT,
    PRIMARY KEY (host, time)
) WITHOUT ROWID;

-- Where a program spends its CPU time. `cpu_model` is '' for a profile that stands for every model.
CREATE TABLE profile (
    program TEXT NOT NULL,
    cpu_model TEXT NOT NULL,
    symbol TEXT NOT NULL,
    share REAL NOT NULL,
    PRIMARY KEY (program, cpu_model, symbol)
) WITHOUT ROWID;

-- The statistics as of one moment, all derived. rules/epidemiology/snapshot.h describes each `body`.
CREATE TABLE snapshot (
    changes INTEGER NOT NULL, -- state.changes when its inputs were read
    method INTEGER NOT NULL,
    body TEXT NOT NULL
);

CREATE TABLE snapshot_cohort (
    kind TEXT NOT NULL CHECK (kind IN ('cluster', 'label')),
    key TEXT NOT NULL, -- the cluster's id, or the label
    crashes INTEGER NOT NULL,
    hosts INTEGER NOT NULL,
    body TEXT NOT NULL
);
CREATE UNIQUE INDEX snapshot_cohort_by_key ON snapshot_cohort (kind, key);

-- A row for each life of a host. The rowid ranks them, gravest first.
CREATE TABLE snapshot_host (
    host TEXT NOT NULL,
    physical_host TEXT,
    finish INTEGER,
    verdict TEXT NOT NULL,
    crashes INTEGER NOT NULL,
    body TEXT NOT NULL
);
CREATE INDEX snapshot_host_by_name ON snapshot_host (host);
CREATE INDEX snapshot_host_by_machine ON snapshot_host (physical_host) WHERE physical_host IS NOT NULL;

CREATE VIEW hosts AS
SELECT host,
       verdict,
       json_extract(body, '$.cpu') AS cpu,
       json_extract(body, '$.since') AS since,
       json_extract(body, '$.reasons') AS reasons,
       json_extract(body, '$.next_step') AS next_step,
       json_extract(body, '$.too_little_data') AS too_little_data,
       crashes,
       json_extract(body, '$.rare_sites') AS rare_sites,
       physical_host,
       json_extract(body, '$.from') AS "from",
       json_extract(body, '$.until') AS until,
       finish IS NULL OR finish > strftime('%s', 'now') * 1000000 AS alive,
       json_extract(body, '$.cpu_model') AS cpu_model,
       json_extract(body, '$.cpus') AS cpus,
       json_extract(body, '$.weight') AS weight,
       json_extract(body, '$.labels') AS labels,
       json_extract(body, '$.mark') AS mark
FROM snapshot_host;

CREATE VIEW inventory AS
SELECT host,
       strftime('%Y-%m-%dT%H:%M:%SZ', start / 1000000, 'unixepoch') AS "from",
       strftime('%Y-%m-%dT%H:%M:%SZ', finish / 1000000, 'unixepoch') AS until,
       cpu_model,
       cpus,
       weight,
       price,
       labels
FROM host_life;

CREATE VIEW marks AS
SELECT host, strftime('%Y-%m-%dT%H:%M:%SZ', time / 1000000, 'unixepoch') AS time, kind AS mark, note
FROM host_mark;

CREATE VIEW profiles AS
SELECT program, nullif(cpu_model, '') AS cpu_model, symbol, share FROM profile;

CREATE VIEW factors AS
SELECT iif(kind = 'cluster', cohort.key, NULL) AS cluster_id,
       iif(kind = 'label', cohort.key, NULL) AS label,
       item.key + 1 AS rank,
       json_extract(item.value, '$.dimension') AS dimension,
       json_extract(item.value, '$.value') AS value,
       json_extract(item.value, '$.risk_ratio') AS risk_ratio,
       json_extract(item.value, '$.interval[0]') AS low,
       json_extract(item.value, '$.interval[1]') AS high,
       json_extract(item.value, '$.q') AS q,
       json_extract(item.value, '$.travels_with') AS travels_with
FROM snapshot_cohort AS cohort CROSS JOIN json_each(cohort.body, '$.factors') AS item;
