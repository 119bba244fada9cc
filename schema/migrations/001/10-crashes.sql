-- Tables have singular names and are private; views have plural names and are the stable interface.
-- Times are microseconds since 1970 in UTC.

CREATE TABLE state (
    changes INTEGER NOT NULL, -- rises with each transaction that could alter a statistic
    rules TEXT                -- the fingerprint of the rule set that classified every crash
);
INSERT INTO state (changes) VALUES (0);

-- The files given with --rules, which lie over the built-in ones.
CREATE TABLE rule_file (path TEXT PRIMARY KEY, text TEXT NOT NULL) WITHOUT ROWID;

-- Short texts that many rows repeat: hosts, programs, builds, labels, symbols, modules, source files.
CREATE TABLE name (number INTEGER PRIMARY KEY, text TEXT NOT NULL UNIQUE);

-- JSON that many crashes repeat. The columns that refer to it say what each body holds.
CREATE TABLE part (number INTEGER PRIMARY KEY, hash INTEGER NOT NULL, body TEXT NOT NULL);
CREATE INDEX part_by_hash ON part (hash);

CREATE TABLE frame (
    number INTEGER PRIMARY KEY,
    hash INTEGER NOT NULL,
    module INTEGER REFERENCES name,
    offset INTEGER,
    function TEXT,
    file INTEGER REFERENCES name,
    line INTEGER,
    inline INTEGER,
    trust INTEGER REFERENCES name,
    omitted INTEGER
);
CREATE INDEX frame_by_hash ON frame (hash);

-- A row is never deleted, so an id is permanent. The id is the start of the signature's SHA-256.
CREATE TABLE cluster (
    number INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    signature TEXT NOT NULL,
    successor INTEGER REFERENCES cluster -- once it has no crashes: the live cluster that it is an alias of
);
CREATE INDEX cluster_by_successor ON cluster (successor) WHERE successor IS NOT NULL;

-- How many crashes left one cluster for another when their signatures changed.
CREATE TABLE cluster_move (
    origin INTEGER NOT NULL REFERENCES cluster,
    destination INTEGER NOT NULL REFERENCES cluster,
    crashes INTEGER NOT NULL,
    PRIMARY KEY (origin, destination)
) WITHOUT ROWID;

-- What the statistics scan, kept narrow. An empty list or object is NULL.
CREATE TABLE crash (
    number INTEGER PRIMARY KEY AUTOINCREMENT, -- the order of arrival; a deleted crash's is not used again
    id TEXT NOT NULL UNIQUE,
    time INTEGER,
    cpu INTEGER,
    host INTEGER REFERENCES name,
    cpu_model INTEGER REFERENCES name,
    program INTEGER REFERENCES name,
    build_id INTEGER REFERENCES name,
    label INTEGER NOT NULL REFERENCES name,
    symbol INTEGER REFERENCES name,
    cluster INTEGER NOT NULL REFERENCES cluster,
    tags INTEGER REFERENCES part,    -- [tag, ...]
    labels INTEGER REFERENCES part,  -- {key: value, ...}
    modules INTEGER REFERENCES part, -- [{name, build_id, version, symbols}, ...], unknown keys left out
    stack INTEGER REFERENCES part,   -- [frame.number, ...], innermost first
    features INTEGER REFERENCES part -- {feature: value, ...}, unknown ones and addresses left out
);
CREATE INDEX crash_by_cluster ON crash (cluster, time);
CREATE INDEX crash_by_host ON crash (host);

-- The rest of the record. Columns from `source` on are the record's fields and features of the same name.
CREATE TABLE crash_detail (
    number INTEGER PRIMARY KEY REFERENCES crash,
    problems INTEGER REFERENCES part,       -- [text, ...]
    register_names INTEGER REFERENCES part, -- [name, ...]
    register_values BLOB,                   -- 8 bytes each, big-endian
    red_zone INTEGER REFERENCES part,       -- [{offset, kind, points_at, value}, ...]; a known value is "0x0"
    red_zone_values BLOB,                   -- the real values, 8 bytes each, big-endian
    source TEXT,
    core_size INTEGER,
    analyzer INTEGER,
    time_from TEXT,
    host_from TEXT,
    cpu_from TEXT,
    cpu_model_from TEXT,
    arch TEXT,
    pid INTEGER,
    tid INTEGER,
    thread_count INTEGER,
    signal TEXT,
    si_code TEXT,
    fault_address INTEGER,
    instruction TEXT,
    returned_from TEXT,
    exception TEXT,
    message TEXT,
    traceparent TEXT,
    target INTEGER
);

-- The rollup. `day` counts from 1970, and is -1 for crashes with no time. No row has zero crashes.
CREATE TABLE cluster_day (
    cluster INTEGER NOT NULL REFERENCES cluster,
    day INTEGER NOT NULL,
    label INTEGER NOT NULL REFERENCES name,
    crashes INTEGER NOT NULL,
    PRIMARY KEY (cluster, day, label)
) WITHOUT ROWID;
