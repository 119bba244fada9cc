-- name: clusters
SELECT ifnull(max(number), 0) FROM cluster

-- name: texts_by_trigrams
SELECT number, kind, search_text.text FROM search_trigram CROSS JOIN search_text ON number = search_trigram.rowid
WHERE search_trigram MATCH '"' || replace(?, '"', '""') || '"'

-- name: texts_by_scan
-- For a word that is too short to have a trigram. A % or a _ in it only lets more through.
SELECT number, kind, text FROM search_text WHERE text LIKE '%' || ? || '%'

-- name: uses
SELECT cluster FROM search_use WHERE text = ?

-- name: unindexed
-- The columns after the first are a note, a ticket, and the signature of a cluster that is newer than the index.
SELECT cluster, note, ticket, NULL FROM decision WHERE note IS NOT NULL OR ticket IS NOT NULL
UNION ALL
SELECT number, NULL, NULL, signature FROM cluster WHERE number > (SELECT ifnull(max(cluster), 0) FROM search_use)

-- name: size
SELECT sum(crashes) FROM cluster_day WHERE cluster = ?

-- name: sizes
SELECT cluster, crashes FROM cluster_day

-- name: cluster
SELECT id, signature, ifnull(state, 'open')
FROM cluster LEFT JOIN decision ON cluster = number WHERE number = ?

-- name: match
SELECT (SELECT text FROM search_text WHERE number = ?1), (SELECT id FROM crash WHERE number = search_use.crash)
FROM search_use WHERE text = ?1 AND cluster = ?2

-- name: hosts
-- Those that are like ?1, though any that is longer than ?2 may be left out. ?3 asks also for those that only crashes
-- name, which the statistics know unless crashes have come since. A host may come several times.
SELECT host, NULL AS note FROM host_life WHERE length(host) <= ?2 AND host LIKE ?1 ESCAPE '\'
UNION ALL SELECT physical_host, NULL FROM snapshot_host WHERE physical_host IS NOT NULL AND physical_host LIKE ?1 ESCAPE '\'
UNION ALL SELECT name, NULL FROM sample_host WHERE length(name) <= ?2 AND name LIKE ?1 ESCAPE '\'
UNION ALL SELECT host, note FROM host_mark WHERE note LIKE ?1 ESCAPE '\'
UNION ALL SELECT host, NULL FROM snapshot_host WHERE ?3 AND host LIKE ?1 ESCAPE '\'
UNION ALL SELECT text, NULL FROM name
          WHERE ?3 AND NOT EXISTS (SELECT 1 FROM snapshot JOIN state USING (changes)) AND text LIKE ?1 ESCAPE '\'
                AND EXISTS (SELECT 1 FROM crash WHERE host = name.number)
