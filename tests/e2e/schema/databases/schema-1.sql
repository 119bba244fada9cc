-- Schema 1, as freeze_database.py dumped it.
PRAGMA application_id = 1162889539;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE arrival (crash INTEGER PRIMARY KEY REFERENCES crash, time INTEGER NOT NULL);
CREATE TABLE build (
    build_id INTEGER PRIMARY KEY REFERENCES name,
    time INTEGER NOT NULL, -- of its earliest crash, or of the arrival of one that has no time
    crash INTEGER NOT NULL -- its first to arrive
);
INSERT INTO "build" VALUES(5,1772359200500000,1);
CREATE TABLE cluster (
    number INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    signature TEXT NOT NULL,
    successor INTEGER REFERENCES cluster -- once it has no crashes: the live cluster that it is an alias of
);
INSERT INTO "cluster" VALUES(1,'e31f962b50a7','null-deref: parse | main',NULL);
INSERT INTO "cluster" VALUES(2,'70b9f712cf70','other: server+0x1000',NULL);
CREATE TABLE cluster_day (
    cluster INTEGER NOT NULL REFERENCES cluster,
    day INTEGER NOT NULL,
    label INTEGER NOT NULL REFERENCES name,
    crashes INTEGER NOT NULL,
    PRIMARY KEY (cluster, day, label)
) WITHOUT ROWID;
INSERT INTO "cluster_day" VALUES(1,20513,1,1);
INSERT INTO "cluster_day" VALUES(2,-1,8,1);
CREATE TABLE cluster_move (
    origin INTEGER NOT NULL REFERENCES cluster,
    destination INTEGER NOT NULL REFERENCES cluster,
    crashes INTEGER NOT NULL,
    PRIMARY KEY (origin, destination)
) WITHOUT ROWID;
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
INSERT INTO "crash" VALUES(1,'cfcd208495d565ef66e7dff9f98764da',1772359200500000,3,3,NULL,4,5,1,2,1,1,2,3,4,5);
INSERT INTO "crash" VALUES(2,'c4ca4238a0b923820dcc509a6f75849b',NULL,NULL,10,NULL,4,NULL,8,9,2,NULL,NULL,NULL,9,10);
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
INSERT INTO "crash_detail" VALUES(1,6,7,X'000000007FFC00000000000000401000',8,X'00000000004010200000000000000000',NULL,NULL,NULL,'sidecar',NULL,NULL,NULL,NULL,NULL,NULL,NULL,'SIGSEGV','SEGV_MAPERR',8,NULL,NULL,NULL,NULL,NULL,NULL);
INSERT INTO "crash_detail" VALUES(2,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'SIGABRT','SEGV_MAPERR',8,NULL,NULL,NULL,'out of luck',NULL,NULL);
CREATE TABLE crash_edit (serial INTEGER PRIMARY KEY, crash INTEGER NOT NULL);
CREATE TABLE decision (
    cluster INTEGER PRIMARY KEY REFERENCES cluster,
    state TEXT NOT NULL CHECK (state IN ('open', 'resolved', 'ignored', 'regressed')),
    note TEXT,
    ticket TEXT,
    time INTEGER NOT NULL,       -- when the state was last set, by a user or not
    last_crash INTEGER NOT NULL, -- the newest in the store when a user set it
    newest_build INTEGER,        -- of the cluster's crashes at that moment
    regressed_by INTEGER,        -- the crash that undid 'resolved'
    conflict INTEGER             -- 1 if it was reopened because crashes in another state joined it
);
INSERT INTO "decision" VALUES(1,'resolved','a note','OPS-1',1798228178259384,2,5,NULL,NULL);
CREATE TABLE deleted_crash (id TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE failure (
    input TEXT NOT NULL,
    source TEXT NOT NULL,
    reason TEXT NOT NULL,
    passing INTEGER NOT NULL,
    time INTEGER NOT NULL,
    PRIMARY KEY (input, source)
) WITHOUT ROWID;
INSERT INTO "failure" VALUES('','s3://cores/','cannot list it',1,1772359200000000);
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
INSERT INTO "frame" VALUES(1,-1616491928,4,4096,'parse',6,7,1,7,NULL);
INSERT INTO "frame" VALUES(2,-523608476,4,4096,'main',NULL,NULL,NULL,7,NULL);
INSERT INTO "frame" VALUES(3,-2128777791,4,4096,NULL,NULL,NULL,NULL,7,NULL);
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
INSERT INTO "host_life" VALUES('web-1',1767225600000000,NULL,NULL,8,NULL,NULL,'{"region":"east"}',NULL,0);
INSERT INTO "host_life" VALUES('web-2',1767225600000000,NULL,NULL,4,NULL,NULL,'{"region":"west"}',NULL,0);
CREATE TABLE host_mark (
    host TEXT NOT NULL,
    time INTEGER NOT NULL,
    kind TEXT NOT NULL CHECK (kind IN ('drained', 'repaired')),
    note TEXT,
    PRIMARY KEY (host, time)
) WITHOUT ROWID;
INSERT INTO "host_mark" VALUES('web-2',1769904000000000,'drained',NULL);
CREATE TABLE input (
    source TEXT PRIMARY KEY,
    stamp INTEGER NOT NULL, -- of its version, its companions and the options that bear on its records
    left_out INTEGER,       -- the time of its newest crash that --since kept out
    failed_at INTEGER,      -- NULL unless it has rows in `failure`
    passing INTEGER,        -- whether one of those may go away by itself
    attempts INTEGER        -- failed ones in a row, at this stamp
) WITHOUT ROWID;
CREATE TABLE name (number INTEGER PRIMARY KEY, text TEXT NOT NULL UNIQUE);
INSERT INTO "name" VALUES(1,'null-deref');
INSERT INTO "name" VALUES(2,'parse');
INSERT INTO "name" VALUES(3,'web-1');
INSERT INTO "name" VALUES(4,'server');
INSERT INTO "name" VALUES(5,'0123abcd');
INSERT INTO "name" VALUES(6,'parse.c');
INSERT INTO "name" VALUES(7,'cfi');
INSERT INTO "name" VALUES(8,'other');
INSERT INTO "name" VALUES(9,'server+0x1000');
INSERT INTO "name" VALUES(10,'web-2');
CREATE TABLE notice (
    number INTEGER PRIMARY KEY,
    kind TEXT NOT NULL CHECK (kind IN ('new', 'regressed', 'spike', 'suspect')),
    occasion TEXT NOT NULL, -- what makes it the same news: a crash's id, or a host and its life
    crash INTEGER REFERENCES crash, -- the one that made the news of a cluster
    time INTEGER NOT NULL,
    lasted_until INTEGER,   -- of a spike
    body TEXT,              -- more facts, as JSON; NULL for news from a back-fill, which is never told
    due INTEGER,            -- of the next attempt; NULL once it is delivered or given up
    attempts INTEGER NOT NULL DEFAULT 0,
    problem TEXT,           -- of the last attempt
    UNIQUE (kind, occasion)
);
CREATE TABLE notice_cursor (crash INTEGER NOT NULL, changes INTEGER, snapshot INTEGER);
INSERT INTO "notice_cursor" VALUES(0,NULL,NULL);
CREATE TABLE part (number INTEGER PRIMARY KEY, hash INTEGER NOT NULL, body TEXT NOT NULL);
INSERT INTO "part" VALUES(1,1434280638,'["ours"]');
INSERT INTO "part" VALUES(2,1410087358,'{"region":"east"}');
INSERT INTO "part" VALUES(3,1200483492,'[{"name":"server","build_id":"0123abcd","symbols":"dwarf"}]');
INSERT INTO "part" VALUES(4,2106492534,'[1,2]');
INSERT INTO "part" VALUES(5,-791949567,'{"access":"read","near_null":true}');
INSERT INTO "part" VALUES(6,189264255,'["an example problem"]');
INSERT INTO "part" VALUES(7,-1274544697,'["rsp","rip"]');
INSERT INTO "part" VALUES(8,-364021007,'[{"offset":-8,"value":"0x0","kind":"return-address","points_at":"parse+0x20"},{"offset":-16}]');
INSERT INTO "part" VALUES(9,-1173180606,'[3]');
INSERT INTO "part" VALUES(10,1415952421,'{}');
CREATE TABLE profile (
    program TEXT NOT NULL,
    cpu_model TEXT NOT NULL,
    symbol TEXT NOT NULL,
    share REAL NOT NULL,
    PRIMARY KEY (program, cpu_model, symbol)
) WITHOUT ROWID;
INSERT INTO "profile" VALUES('server','','main',0.25);
INSERT INTO "profile" VALUES('server','','parse',0.75);
CREATE TABLE rule_file (path TEXT PRIMARY KEY, text TEXT NOT NULL) WITHOUT ROWID;
INSERT INTO "rule_file" VALUES('tags/ours.rule','when: symbol = ''parse''
');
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
CREATE TABLE sample_fresh (host INTEGER NOT NULL REFERENCES sample_host, body BLOB NOT NULL);
INSERT INTO "sample_fresh" VALUES(1,X'0501620000020003018088A4CCECFCA506809C9C390002008080808080808080800100030102010000FA0100020101000A0003');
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
INSERT INTO "sample_host" VALUES(1,'web-1',1772358600000000,1772358840000000,1772358600000000,1772358840000000,5,10);
CREATE TABLE sample_hour (
    host INTEGER NOT NULL REFERENCES sample_host,
    hour INTEGER NOT NULL,
    samples INTEGER NOT NULL,
    points INTEGER NOT NULL,
    last INTEGER NOT NULL,
    body BLOB NOT NULL
);
CREATE TABLE sample_outline (
    host INTEGER NOT NULL REFERENCES sample_host,
    hour INTEGER NOT NULL,
    body BLOB NOT NULL
);
CREATE TABLE series (number INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE);
INSERT INTO "series" VALUES(1,'node_pressure_io_waiting_seconds_total');
INSERT INTO "series" VALUES(2,'node_load1');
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
CREATE TABLE snapshot_host (
    host TEXT NOT NULL,
    physical_host TEXT,
    finish INTEGER,
    verdict TEXT NOT NULL,
    crashes INTEGER NOT NULL,
    body TEXT NOT NULL
);
CREATE TABLE source (
    name TEXT PRIMARY KEY,
    last_poll INTEGER NOT NULL,
    first_good_poll INTEGER, -- what it held by then is a back-fill
    last_good_poll INTEGER,
    problem TEXT,            -- of the last poll
    interval INTEGER         -- NULL unless it is watched
) WITHOUT ROWID;
INSERT INTO "source" VALUES('s3://cores/',1772359200000000,NULL,NULL,'denied',NULL);
CREATE TABLE specimen (
    crash INTEGER PRIMARY KEY REFERENCES crash,
    cluster INTEGER NOT NULL,
    build_id TEXT,
    bytes BLOB NOT NULL -- an ELF core, compressed with zstd
);
INSERT INTO "specimen" VALUES(1,1,'0123abcd',X'28B52FFD2000010000');
CREATE TABLE state (
    changes INTEGER NOT NULL, -- rises with each transaction that could alter a statistic
    rules TEXT                -- the fingerprint of the rule set that classified every crash
);
INSERT INTO "state" VALUES(4,'3ac4e913a6cea85b09346bb24f152288fa178270065e875de4d8a341440cd8ab');
CREATE INDEX part_by_hash ON part (hash);
CREATE INDEX frame_by_hash ON frame (hash);
CREATE INDEX cluster_by_successor ON cluster (successor) WHERE successor IS NOT NULL;
CREATE INDEX crash_by_cluster ON crash (cluster, time);
CREATE INDEX crash_by_host ON crash (host);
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
CREATE UNIQUE INDEX host_life_by_start ON host_life (host, ifnull(start, -1));
CREATE UNIQUE INDEX snapshot_cohort_by_key ON snapshot_cohort (kind, key);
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
CREATE INDEX sample_fresh_by_host ON sample_fresh (host);
CREATE UNIQUE INDEX sample_hour_by_host ON sample_hour (host, hour);
CREATE UNIQUE INDEX sample_outline_by_host ON sample_outline (host, hour);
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
CREATE INDEX notice_by_due ON notice (due) WHERE due IS NOT NULL;
CREATE VIEW sources AS
SELECT name AS source,
       CASE WHEN problem IS NOT NULL THEN 'failing'
            WHEN strftime('%s', 'now') * 1000000 - last_poll > max(3 * interval, 300000000) THEN 'silent'
            ELSE 'ok' END AS status,
       strftime('%Y-%m-%dT%H:%M:%SZ', last_good_poll / 1000000, 'unixepoch') AS last_good_poll,
       strftime('%Y-%m-%dT%H:%M:%SZ', last_poll / 1000000, 'unixepoch') AS last_poll,
       interval IS NOT NULL AS watched,
       problem
FROM source;
CREATE VIEW notices AS
SELECT kind,
       strftime('%Y-%m-%dT%H:%M:%SZ', time / 1000000, 'unixepoch') AS time,
       (SELECT cluster.id FROM crash JOIN cluster ON cluster.number = crash.cluster WHERE crash.number = notice.crash)
           AS cluster_id,
       json_extract(body, '$.host') AS host,
       CASE WHEN due IS NOT NULL THEN 'pending' WHEN problem IS NULL THEN 'delivered' ELSE 'failed' END AS status,
       attempts,
       problem
FROM notice
WHERE body IS NOT NULL;
CREATE TRIGGER crash_changed AFTER UPDATE ON crash BEGIN
    INSERT INTO crash_edit (crash) VALUES (old.number);
END;
CREATE TRIGGER crash_deleted AFTER DELETE ON crash BEGIN
    INSERT INTO crash_edit (crash) VALUES (old.number);
END;
CREATE TRIGGER crash_edit_added AFTER INSERT ON crash_edit WHEN new.serial % 10000 = 0 BEGIN
    DELETE FROM crash_edit WHERE serial <= new.serial - 50000;
END;
CREATE INDEX snapshot_host_flagged ON snapshot_host (verdict, host) WHERE verdict != 'ok';
CREATE INDEX snapshot_host_idle ON snapshot_host (host) WHERE crashes = 0;
CREATE INDEX failure_by_time ON failure (time);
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
       1 AS format,
       (SELECT source FROM crash_detail WHERE number = crash.number) AS source,
       (SELECT core_size FROM crash_detail WHERE number = crash.number) AS core_size,
       (SELECT analyzer FROM crash_detail WHERE number = crash.number) AS analyzer,
       (SELECT time_from FROM crash_detail WHERE number = crash.number) AS time_from,
       (SELECT host_from FROM crash_detail WHERE number = crash.number) AS host_from,
       (SELECT cpu_from FROM crash_detail WHERE number = crash.number) AS cpu_from,
       (SELECT cpu_model_from FROM crash_detail WHERE number = crash.number) AS cpu_model_from,
       (SELECT arch FROM crash_detail WHERE number = crash.number) AS arch,
       (SELECT pid FROM crash_detail WHERE number = crash.number) AS pid,
       (SELECT tid FROM crash_detail WHERE number = crash.number) AS tid,
       (SELECT thread_count FROM crash_detail WHERE number = crash.number) AS thread_count,
       (SELECT signal FROM crash_detail WHERE number = crash.number) AS signal,
       (SELECT si_code FROM crash_detail WHERE number = crash.number) AS si_code,
       (SELECT iif(fault_address IS NULL, NULL, printf('0x%x', fault_address)) FROM crash_detail WHERE number = crash.number) AS fault_address,
       (SELECT instruction FROM crash_detail WHERE number = crash.number) AS instruction,
       (SELECT returned_from FROM crash_detail WHERE number = crash.number) AS returned_from,
       (SELECT exception FROM crash_detail WHERE number = crash.number) AS exception,
       (SELECT message FROM crash_detail WHERE number = crash.number) AS message,
       (SELECT traceparent FROM crash_detail WHERE number = crash.number) AS traceparent,
       (SELECT iif(target IS NULL, NULL, printf('0x%x', target)) FROM crash_detail WHERE number = crash.number) AS target,
       (SELECT json_extract(body, '$.sender') FROM part WHERE number = crash.features) AS "sender",
       (SELECT json_extract(body, '$.handler') FROM part WHERE number = crash.features) AS "handler",
       (SELECT json_extract(body, '$.handler_on_stack') FROM part WHERE number = crash.features) AS "handler_on_stack",
       (SELECT json_extract(body, '$.aborted') FROM part WHERE number = crash.features) AS "aborted",
       (SELECT json_extract(body, '$.arrival') FROM part WHERE number = crash.features) AS "arrival",
       (SELECT json_extract(body, '$.access') FROM part WHERE number = crash.features) AS "access",
       (SELECT json_extract(body, '$.fault_mapped') FROM part WHERE number = crash.features) AS "fault_mapped",
       (SELECT json_extract(body, '$.near_null') FROM part WHERE number = crash.features) AS "near_null",
       (SELECT json_extract(body, '$.stack_slip') FROM part WHERE number = crash.features) AS "stack_slip",
       (SELECT json_extract(body, '$.slip_function') FROM part WHERE number = crash.features) AS "slip_function",
       (SELECT json_extract(body, '$.slip_evidence') FROM part WHERE number = crash.features) AS "slip_evidence",
       (SELECT json_extract(body, '$.return_slot_damaged') FROM part WHERE number = crash.features) AS "return_slot_damaged",
       (SELECT json_extract(body, '$.stack_exhausted') FROM part WHERE number = crash.features) AS "stack_exhausted",
       (SELECT json_extract(body, '$.stack_depth') FROM part WHERE number = crash.features) AS "stack_depth",
       (SELECT json_extract(body, '$.chain_end') FROM part WHERE number = crash.features) AS "chain_end",
       (SELECT json_extract(body, '$.cross_check') FROM part WHERE number = crash.features) AS "cross_check",
       (SELECT json_extract(body, '$.flipped_register') FROM part WHERE number = crash.features) AS "flipped_register",
       (SELECT json_extract(body, '$.flipped_bit') FROM part WHERE number = crash.features) AS "flipped_bit",
       (SELECT json_extract(body, '$.impossible') FROM part WHERE number = crash.features) AS "impossible",
       (SELECT json_extract(body, '$.unwinding') FROM part WHERE number = crash.features) AS "unwinding",
       (SELECT json_extract(body, '$.race_proof') FROM part WHERE number = crash.features) AS "race_proof",
       (SELECT json_extract(body, '$.race_replay') FROM part WHERE number = crash.features) AS "race_replay",
       (SELECT json_extract(body, '$.truncated') FROM part WHERE number = crash.features) AS "truncated"
FROM crash;
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('crash',2);
COMMIT;
