-- When each build was first seen, which is the only order that builds have.
CREATE TABLE build (
    build_id INTEGER PRIMARY KEY REFERENCES name,
    time INTEGER NOT NULL, -- of its earliest crash, or of the arrival of one that has no time
    crash INTEGER NOT NULL -- its first to arrive
);

-- What the team made of a cluster. One without a row is open.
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

-- Crashes that came as news, not in a back-fill. A row is of use for a day.
CREATE TABLE arrival (crash INTEGER PRIMARY KEY REFERENCES crash, time INTEGER NOT NULL);

-- So that `delete` holds when the core is met again.
CREATE TABLE deleted_crash (id TEXT PRIMARY KEY) WITHOUT ROWID;

-- Everything that the webhook has told or is to tell.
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
CREATE INDEX notice_by_due ON notice (due) WHERE due IS NOT NULL;

-- What the last look for news saw: the last arrival, state.changes and snapshot.changes.
CREATE TABLE notice_cursor (crash INTEGER NOT NULL, changes INTEGER, snapshot INTEGER);
INSERT INTO notice_cursor (crash) VALUES (0);

CREATE TABLE source (
    name TEXT PRIMARY KEY,
    last_poll INTEGER NOT NULL,
    first_good_poll INTEGER, -- what it held by then is a back-fill
    last_good_poll INTEGER,
    problem TEXT,            -- of the last poll
    interval INTEGER         -- NULL unless it is watched
) WITHOUT ROWID;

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
