-- name: index_sources
CREATE TEMP TABLE IF NOT EXISTS crash_source (source TEXT, number INTEGER, PRIMARY KEY (source, number)) WITHOUT ROWID;
INSERT OR IGNORE INTO crash_source SELECT source, number FROM crash_detail WHERE source IS NOT NULL;

-- name: by_source
-- The file itself, and the members of an archive.
SELECT number FROM crash_source WHERE source = ?1 OR (source > ?1 || '#' AND source < ?1 || '$')

-- name: next_source
SELECT number, source FROM crash_detail WHERE number > ? ORDER BY number LIMIT 1
