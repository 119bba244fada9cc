-- What people and epicore have done about clusters and hosts. An entry is never changed.
CREATE TABLE trail_entry (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    time INTEGER NOT NULL,
    kind TEXT NOT NULL
        CHECK (kind IN ('decision', 'merge', 'split', 'mark', 'undo', 'regression', 'reopening', 'notice')),
    cluster INTEGER REFERENCES cluster,
    host TEXT,
    author TEXT,
    summary TEXT NOT NULL,
    facts TEXT,  -- JSON: the values that were set
    before TEXT, -- JSON: what undoing it puts back; NULL if it cannot be undone
    undoes INTEGER REFERENCES trail_entry
);
CREATE INDEX trail_entry_by_host ON trail_entry (host) WHERE host IS NOT NULL;
CREATE INDEX trail_entry_by_undone ON trail_entry (undoes) WHERE undoes IS NOT NULL;

-- A cluster's trail. A crash that changes clusters takes the trail of its old one along.
CREATE TABLE cluster_trail (
    cluster INTEGER NOT NULL REFERENCES cluster,
    entry INTEGER NOT NULL REFERENCES trail_entry,
    PRIMARY KEY (cluster, entry)
) WITHOUT ROWID;

CREATE TRIGGER trail_entry_added AFTER INSERT ON trail_entry WHEN new.cluster IS NOT NULL BEGIN
    INSERT INTO cluster_trail (cluster, entry) VALUES (new.cluster, new.number);
END;

CREATE TRIGGER cluster_regressed AFTER UPDATE OF state ON decision
WHEN new.state = 'regressed' AND old.state != 'regressed' BEGIN
    INSERT INTO trail_entry (time, kind, cluster, summary, facts)
    SELECT new.time, 'regression', new.cluster,
           'Regressed' || coalesce(' in release ' || (SELECT text FROM name WHERE number = crash.release), ''),
           json_object('state', 'regressed', 'crash_id', crash.id)
    FROM (SELECT 1) LEFT JOIN crash ON crash.number = new.regressed_by;
END;

CREATE TRIGGER cluster_reopened AFTER UPDATE OF state ON decision
WHEN new.state = 'open' AND old.state != 'open' AND new.conflict BEGIN
    INSERT INTO trail_entry (time, kind, cluster, summary, facts)
    VALUES (new.time, 'reopening', new.cluster, 'Reopened, because crashes in another state joined it',
            json_object('state', 'open'));
END;

CREATE TRIGGER notice_added AFTER INSERT ON notice WHEN new.body IS NOT NULL BEGIN
    INSERT INTO trail_entry (time, kind, cluster, host, summary, facts)
    VALUES (new.time, 'notice', (SELECT cluster FROM crash WHERE number = new.crash), json_extract(new.body, '$.host'),
            'Queued a ''' || new.kind || ''' notice for the webhook', json_object('kind', new.kind));
END;

-- What is known of the time before there was a trail.
INSERT INTO trail_entry (time, kind, cluster, host, summary, facts)
SELECT * FROM (
    SELECT time, CASE WHEN state = 'regressed' THEN 'regression' WHEN conflict THEN 'reopening' ELSE 'decision' END,
           cluster, NULL,
           CASE WHEN conflict THEN 'Reopened, because crashes in another state joined it'
                WHEN state = 'open' THEN 'Left open'
                ELSE upper(substr(state, 1, 1)) || substr(state, 2) END,
           json_object('state', state, 'note', note, 'ticket', ticket)
    FROM decision
    UNION ALL
    SELECT time, 'mark', NULL, host, 'Marked ' || kind, json_object('mark', kind, 'note', note) FROM host_mark
    UNION ALL
    SELECT time, 'notice', (SELECT cluster FROM crash WHERE number = notice.crash), json_extract(body, '$.host'),
           'Queued a ''' || kind || ''' notice for the webhook', json_object('kind', kind)
    FROM notice WHERE body IS NOT NULL)
ORDER BY 1;

CREATE VIEW trail AS
SELECT entry.number,
       strftime('%Y-%m-%dT%H:%M:%SZ', time / 1000000, 'unixepoch') AS time,
       kind, cluster.id AS cluster_id, NULL AS host, author, summary, facts,
       EXISTS (SELECT 1 FROM trail_entry AS undo CROSS JOIN cluster_trail AS own
               WHERE undo.undoes = entry.number AND own.cluster = link.cluster AND own.entry = undo.number) AS undone
FROM cluster
JOIN cluster_trail AS link ON link.cluster = cluster.number
JOIN trail_entry AS entry ON entry.number = link.entry
WHERE successor IS NULL
UNION ALL
SELECT number,
       strftime('%Y-%m-%dT%H:%M:%SZ', time / 1000000, 'unixepoch'),
       kind, NULL, host, author, summary, facts,
       EXISTS (SELECT 1 FROM trail_entry AS undo WHERE undo.undoes = entry.number)
FROM trail_entry AS entry WHERE host IS NOT NULL;
