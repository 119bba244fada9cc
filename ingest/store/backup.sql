-- name: configure
-- A copy that fails is thrown away, and one that succeeds is synced by the caller.
PRAGMA journal_mode = OFF;
PRAGMA synchronous = OFF;

-- name: crashes
SELECT count(*) FROM crash
