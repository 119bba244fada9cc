-- name: identify
SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master)
FROM pragma_application_id, pragma_user_version

-- name: configure
PRAGMA synchronous = NORMAL

-- name: bytes
SELECT page_count * page_size FROM pragma_page_count, pragma_page_size

-- name: begin
BEGIN IMMEDIATE

-- name: begin_read
BEGIN

-- name: commit
COMMIT

-- name: data_version
PRAGMA data_version

-- name: mark_changed
UPDATE state SET changes = changes + 1

-- name: touch
-- SQLite does not write a row that stays the same.
UPDATE state SET changes = ~changes;
UPDATE state SET changes = ~changes;

-- name: changes
SELECT changes FROM state

-- name: views
SELECT view.name AS view, group_concat(info.name, ', ') AS columns
FROM sqlite_master AS view, pragma_table_info(view.name) AS info
WHERE view.type = 'view' AND view.name NOT GLOB 'snapshot_*' GROUP BY view.name
