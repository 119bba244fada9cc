-- A running service holds every row of `crash` in memory (web/census/census.h). It finds new rows by their
-- numbers, and changed or deleted ones here. Only the latest are kept: a reader that has missed one starts afresh.
CREATE TABLE crash_edit (serial INTEGER PRIMARY KEY, crash INTEGER NOT NULL);

CREATE TRIGGER crash_changed AFTER UPDATE ON crash BEGIN
    INSERT INTO crash_edit (crash) VALUES (old.number);
END;

CREATE TRIGGER crash_deleted AFTER DELETE ON crash BEGIN
    INSERT INTO crash_edit (crash) VALUES (old.number);
END;

CREATE TRIGGER crash_edit_added AFTER INSERT ON crash_edit WHEN new.serial % 10000 = 0 BEGIN
    DELETE FROM crash_edit WHERE serial <= new.serial - 50000;
END;

-- The hosts that their crashes alone would not put on a list.
CREATE INDEX snapshot_host_flagged ON snapshot_host (verdict, host) WHERE verdict != 'ok';
CREATE INDEX snapshot_host_idle ON snapshot_host (host) WHERE crashes = 0;

CREATE INDEX failure_by_time ON failure (time);
