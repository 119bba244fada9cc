ALTER TABLE crash_detail ADD COLUMN culprit TEXT;

-- The threads of a crash that may be a hang. Columns from `count` on are the record's fields of the same name.
CREATE TABLE thread_group (
    crash INTEGER NOT NULL REFERENCES crash,
    position INTEGER NOT NULL,
    stack INTEGER REFERENCES part, -- [frame.number, ...], innermost first
    tids TEXT NOT NULL,            -- [tid, ...]
    count INTEGER,
    name TEXT,
    state TEXT,
    waits_for TEXT,
    lock INTEGER,
    lock_name TEXT,
    holder INTEGER,
    waiters INTEGER,
    PRIMARY KEY (crash, position)
) WITHOUT ROWID;

CREATE VIEW threads AS
SELECT crash.id AS crash_id,
       position AS thread_group,
       json_extract(tids, '$[0]') AS tid,
       tids,
       count,
       name,
       state,
       waits_for,
       iif(lock IS NULL, NULL, printf('0x%x', lock)) AS lock,
       lock_name,
       holder,
       waiters
FROM thread_group JOIN crash ON crash.number = thread_group.crash;

CREATE VIEW thread_frames AS
SELECT crash.id AS crash_id,
       position AS thread_group,
       item.key AS depth,
       (SELECT text FROM name WHERE number = frame.module) AS module,
       iif(frame.offset IS NULL, NULL, printf('0x%x', frame.offset)) AS offset,
       frame.function,
       (SELECT text FROM name WHERE number = frame.file) AS file,
       frame.line,
       frame.inline,
       (SELECT text FROM name WHERE number = frame.trust) AS trust,
       frame.omitted,
       (SELECT text FROM name WHERE number = frame.kind) AS kind
FROM thread_group
JOIN crash ON crash.number = thread_group.crash
CROSS JOIN part ON part.number = thread_group.stack
CROSS JOIN json_each(part.body) AS item
CROSS JOIN frame ON frame.number = item.value;
