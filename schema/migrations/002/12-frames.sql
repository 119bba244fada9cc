-- A frame may be of Python or of generated code. NULL is native code.
ALTER TABLE frame ADD COLUMN kind INTEGER REFERENCES name;
ALTER TABLE frame ADD COLUMN noreturn INTEGER;
ALTER TABLE crash_detail ADD COLUMN sender_pid INTEGER;
-- A flame graph asks this of a thousand crashes. Few have it, and their rows lie all over the file.
CREATE INDEX crash_returner ON crash_detail (number, returned_from) WHERE returned_from IS NOT NULL;

DROP VIEW frames;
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
       frame.omitted,
       (SELECT text FROM name WHERE number = frame.kind) AS kind,
       frame.noreturn
FROM crash
CROSS JOIN part ON part.number = crash.stack
CROSS JOIN json_each(part.body) AS item
CROSS JOIN frame ON frame.number = item.value;
