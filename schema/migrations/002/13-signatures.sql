-- 1 until the specimens that an older analyzer read have been analyzed again.
ALTER TABLE state ADD COLUMN specimens_outdated INTEGER;
-- The last crash whose specimen may lack the text of a failed check.
ALTER TABLE state ADD COLUMN last_older_crash INTEGER;
UPDATE state SET specimens_outdated = EXISTS (SELECT 1 FROM specimen), last_older_crash = (SELECT max(number) FROM crash);

-- The crashes up to `crash` have been searched for what a newer analysis showed of one function (rules/revision.h).
CREATE TABLE revision (digest TEXT PRIMARY KEY, crash INTEGER NOT NULL) WITHOUT ROWID;
