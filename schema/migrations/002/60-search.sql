-- The index of schema/search/, all derived. Storing a new crash does not touch it: it catches up later.

CREATE TABLE search_state (
    indexed INTEGER NOT NULL, -- the number of the last crash that was read
    trigrams INTEGER NOT NULL, -- the number of the last text that search_trigram has
    edits INTEGER NOT NULL    -- rises whenever rows of the index are deleted
);
INSERT INTO search_state VALUES (0, 0, 0);

-- Each distinct function, source line, message and so on. `kind` is an enum match_kind.
CREATE TABLE search_text (number INTEGER PRIMARY KEY, text TEXT NOT NULL, kind INTEGER NOT NULL, UNIQUE (text, kind));
CREATE VIRTUAL TABLE search_trigram
USING fts5(text, content = search_text, content_rowid = number, columnsize = 0, tokenize = trigram);

-- A cluster has a text, and `crash` is one of its crashes that does.
CREATE TABLE search_use (
    text INTEGER NOT NULL REFERENCES search_text,
    cluster INTEGER NOT NULL REFERENCES cluster,
    crash INTEGER NOT NULL REFERENCES crash,
    PRIMARY KEY (text, cluster)
) WITHOUT ROWID;
CREATE INDEX search_use_by_cluster ON search_use (cluster, crash);

-- Crashes to read again, and clusters whose crashes all are, since the one that stood for a text is gone.
CREATE TABLE search_changed_crash (number INTEGER PRIMARY KEY);
CREATE TABLE search_changed_cluster (number INTEGER PRIMARY KEY);

CREATE TRIGGER search_use_deleted AFTER DELETE ON search_use BEGIN
    INSERT OR IGNORE INTO search_changed_cluster VALUES (old.cluster);
    UPDATE search_state SET edits = edits + 1;
END;

CREATE TRIGGER search_crash_changed AFTER UPDATE ON crash WHEN old.number <= (SELECT indexed FROM search_state) BEGIN
    DELETE FROM search_use WHERE cluster = old.cluster AND crash = old.number;
    INSERT OR IGNORE INTO search_changed_crash VALUES (old.number);
END;

CREATE TRIGGER search_crash_deleted AFTER DELETE ON crash WHEN old.number <= (SELECT indexed FROM search_state) BEGIN
    DELETE FROM search_use WHERE cluster = old.cluster AND crash = old.number;
    DELETE FROM search_changed_crash WHERE number = old.number;
END;
