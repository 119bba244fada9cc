-- name: flagged
-- Gravest last, so that a name's gravest life has the last word.
SELECT (SELECT number FROM name WHERE text = host), host, verdict, rowid
FROM snapshot_host WHERE verdict != 'ok' ORDER BY +rowid DESC

-- name: idle
SELECT (SELECT number FROM name WHERE text = host), host FROM snapshot_host WHERE crashes = 0 GROUP BY host

-- name: marked
-- A mark may be the host's own, its physical host's, or the repair of another host on that.
SELECT (SELECT number FROM name WHERE text = host), host
FROM snapshot_host
WHERE (host IN (SELECT host FROM host_mark)
       OR physical_host IN (SELECT host FROM host_mark
                            UNION SELECT physical_host FROM snapshot_host WHERE host IN (SELECT host FROM host_mark)))
  AND json_extract(body, '$.mark') IS NOT NULL

-- name: running_suspects
SELECT count(*) FROM snapshot_host WHERE verdict != 'ok' AND verdict = 'suspect' AND ifnull(finish > ?, 1)
