-- name: other_host
SELECT text FROM crash JOIN name ON name.number = crash.host WHERE id = ?1 AND text != ?2
