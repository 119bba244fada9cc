-- Host history. Each `body` is a block of schema/history/block.h, and `hour` counts from 1970.

CREATE TABLE series (number INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE);

CREATE TABLE sample_host (
    number INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    first INTEGER NOT NULL,
    last INTEGER NOT NULL,
    -- Of its rows in sample_fresh; all 0 without any.
    fresh_first INTEGER NOT NULL DEFAULT 0,
    fresh_last INTEGER NOT NULL DEFAULT 0,
    fresh_samples INTEGER NOT NULL DEFAULT 0,
    fresh_points INTEGER NOT NULL DEFAULT 0
);

-- Samples as they came, until there are enough to be worth merging into their hour.
CREATE TABLE sample_fresh (host INTEGER NOT NULL REFERENCES sample_host, body BLOB NOT NULL);
CREATE INDEX sample_fresh_by_host ON sample_fresh (host);

-- Every sample of an hour. Thinning deletes the row.
CREATE TABLE sample_hour (
    host INTEGER NOT NULL REFERENCES sample_host,
    hour INTEGER NOT NULL,
    samples INTEGER NOT NULL,
    points INTEGER NOT NULL,
    last INTEGER NOT NULL,
    body BLOB NOT NULL
);
CREATE UNIQUE INDEX sample_hour_by_host ON sample_hour (host, hour);

-- The same hour in steps of five minutes: what the usual level is read from, and what thinning leaves.
CREATE TABLE sample_outline (
    host INTEGER NOT NULL REFERENCES sample_host,
    hour INTEGER NOT NULL,
    body BLOB NOT NULL
);
CREATE UNIQUE INDEX sample_outline_by_host ON sample_outline (host, hour);

-- The hours in which a counter of hardware errors was above zero.
CREATE TABLE sample_error (
    host INTEGER NOT NULL REFERENCES sample_host,
    series INTEGER NOT NULL REFERENCES series,
    hour INTEGER NOT NULL,
    kind TEXT NOT NULL CHECK (kind IN ('corrected', 'uncorrected', 'machine-check')),
    time INTEGER NOT NULL, -- of the first rise, or else of the first sample
    first REAL NOT NULL,
    last REAL NOT NULL,
    rise REAL NOT NULL,
    PRIMARY KEY (host, series, hour)
) WITHOUT ROWID;

CREATE TRIGGER sample_host_deleted AFTER DELETE ON sample_host BEGIN
    DELETE FROM sample_fresh WHERE host = old.number;
    DELETE FROM sample_hour WHERE host = old.number;
    DELETE FROM sample_outline WHERE host = old.number;
    DELETE FROM sample_error WHERE host = old.number;
END;

CREATE VIEW hardware_errors AS
SELECT (SELECT name FROM sample_host WHERE number = counted.host) AS host,
       strftime('%Y-%m-%dT%H:%M:%SZ', time / 1000000, 'unixepoch') AS time,
       kind,
       (SELECT name FROM series WHERE number = counted.series) AS metric,
       CAST(rise + carried AS INTEGER) AS errors,
       CAST(iif(follows, 0, carried) AS INTEGER) AS undated
FROM (SELECT host, series, time, kind, rise,
             max(first - lag(last, 1, 0) OVER earlier, 0) AS carried,
             hour - lag(hour) OVER earlier <= 24 AS follows
      FROM sample_error
      WINDOW earlier AS (PARTITION BY host, series ORDER BY hour)) AS counted
WHERE rise + carried >= 1;

CREATE VIEW sampled_hosts AS
SELECT name AS host,
       strftime('%Y-%m-%dT%H:%M:%SZ', first / 1000000, 'unixepoch') AS first_sample,
       strftime('%Y-%m-%dT%H:%M:%SZ', last / 1000000, 'unixepoch') AS last_sample,
       (SELECT ifnull(sum(length(body)), 0) FROM sample_fresh WHERE host = sample_host.number)
           + (SELECT ifnull(sum(length(body)), 0) FROM sample_hour WHERE host = sample_host.number)
           + (SELECT ifnull(sum(length(body)), 0) FROM sample_outline WHERE host = sample_host.number) AS bytes
FROM sample_host;

-- sample_points and rates_before are the virtual tables of schema/history/tables.h.
CREATE VIEW samples AS
SELECT host, time, metric, value, rate, boot_id, unix_time, monotonic FROM sample_points;

CREATE VIEW crash_rates AS
SELECT crash.id AS crash_id,
       cluster.id AS cluster_id,
       name.text AS host,
       found.metric,
       found.rate,
       found.usual,
       found.usual_high,
       found.percentile
FROM crash
JOIN cluster ON cluster.number = crash.cluster
CROSS JOIN name ON name.number = crash.host
CROSS JOIN sample_host ON sample_host.name = name.text
CROSS JOIN crash_detail AS detail ON detail.number = crash.number
CROSS JOIN rates_before AS found
    ON found.host = name.text AND found.time = crash.time
   AND found.time_from IS detail.time_from AND found.core_size IS detail.core_size;
