-- Each file or object that has been read, so that it is not read again.
CREATE TABLE input (
    source TEXT PRIMARY KEY,
    stamp INTEGER NOT NULL, -- of its version, its companions and the options that bear on its records
    left_out INTEGER,       -- the time of its newest crash that --since kept out
    failed_at INTEGER,      -- NULL unless it has rows in `failure`
    passing INTEGER,        -- whether one of those may go away by itself
    attempts INTEGER        -- failed ones in a row, at this stamp
) WITHOUT ROWID;

-- What went wrong at the last attempt. `input` is '' where a source could not be listed.
CREATE TABLE failure (
    input TEXT NOT NULL,
    source TEXT NOT NULL,
    reason TEXT NOT NULL,
    passing INTEGER NOT NULL,
    time INTEGER NOT NULL,
    PRIMARY KEY (input, source)
) WITHOUT ROWID;

-- `cluster` and `build_id` are the crash's when the specimen was kept, for the quota.
CREATE TABLE specimen (
    crash INTEGER PRIMARY KEY REFERENCES crash,
    cluster INTEGER NOT NULL,
    build_id TEXT,
    bytes BLOB NOT NULL -- an ELF core, compressed with zstd
);
CREATE INDEX specimen_by_cluster ON specimen (cluster, build_id);

CREATE VIEW failures AS
SELECT failure.source,
       failure.reason,
       strftime('%Y-%m-%dT%H:%M:%SZ', failure.time / 1000000, 'unixepoch') AS time,
       failure.passing AS transient,
       input.attempts
FROM failure LEFT JOIN input ON input.source = failure.input;

CREATE VIEW specimens AS
SELECT crash.id AS crash_id, length(specimen.bytes) AS bytes
FROM specimen JOIN crash ON crash.number = specimen.crash;
