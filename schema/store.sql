-- name: identify
SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master)
FROM pragma_application_id, pragma_user_version

-- name: configure
PRAGMA synchronous = NORMAL;
PRAGMA cache_size = -65536;
PRAGMA wal_autocheckpoint = 8192;
PRAGMA journal_size_limit = 67108864;

-- name: bulk
PRAGMA cache_size = -229376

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

-- name: changes
SELECT changes FROM state

-- name: views
SELECT view.name AS view, group_concat(info.name, ', ') AS columns
FROM sqlite_master AS view, pragma_table_info(view.name) AS info
WHERE view.type = 'view' AND view.name NOT GLOB 'snapshot_*' GROUP BY view.name
