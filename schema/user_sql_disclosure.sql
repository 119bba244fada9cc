-- name: table
-- Gives the SQL that hides table ?1, with the expressions of the JSON object ?2 in place of some columns.
SELECT printf('CREATE TEMP VIEW disclosing_%s AS SELECT %s FROM main.%s; CREATE TEMP VIEW %s AS SELECT * FROM disclosing_%s',
              ?1, group_concat(printf('%s AS "%s"', coalesce(json_extract(?2, '$.' || name), '"' || name || '"'), name)),
              ?1, ?1, ?1)
FROM pragma_table_info(?1, 'main')

-- name: words
-- Whether such a word is evidence depends on the rest of its record.
CREATE TEMP VIEW registers AS
SELECT crash.id AS crash_id, item.key AS name, item.value
FROM crash CROSS JOIN json_each(disclosed_member(crash.number, 'registers')) AS item;
CREATE TEMP VIEW red_zone AS
SELECT crash.id AS crash_id,
       json_extract(item.value, '$.offset') AS offset,
       json_extract(item.value, '$.value') AS value,
       json_extract(item.value, '$.kind') AS kind,
       json_extract(item.value, '$.points_at') AS points_at
FROM crash CROSS JOIN json_each(disclosed_member(crash.number, 'red_zone')) AS item;

-- name: views
-- Gives the SQL that copies the other views, since the file's own see only the file's tables.
SELECT group_concat('CREATE TEMP VIEW IF NOT EXISTS' || substr(sql, length('CREATE VIEW ')), char(10) || ';')
FROM main.sqlite_master WHERE type = 'view'
