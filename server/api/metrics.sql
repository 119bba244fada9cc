-- name: hosts
-- Only the flagged hosts have an index, and reading the others' rows would take most of the time.
WITH flagged AS (SELECT verdict, count(*) AS hosts FROM snapshot_host WHERE verdict != 'ok' GROUP BY verdict)
SELECT verdict, hosts
FROM (SELECT * FROM flagged
      UNION ALL SELECT 'ok', count(host) - (SELECT ifnull(sum(hosts), 0) FROM flagged) FROM snapshot_host)
WHERE hosts > 0 ORDER BY verdict

-- name: suspect_host
SELECT DISTINCT host, physical_host, cpu, 1 FROM hosts WHERE verdict != 'ok' AND verdict = 'suspect' AND alive

-- name: failures
SELECT count(*) FROM failure

-- name: source_up
SELECT source, status = 'ok' FROM sources

-- name: source_last_good_poll_timestamp_seconds
SELECT source, strftime('%s', last_good_poll) FROM sources

-- name: statistics_timestamp_seconds
SELECT strftime('%s', json_extract(body, '$.as_of')) FROM snapshot

-- name: webhook_notices
SELECT status, count(*) FROM notices GROUP BY status

-- name: database_bytes
SELECT page_count * page_size FROM pragma_page_count, pragma_page_size
