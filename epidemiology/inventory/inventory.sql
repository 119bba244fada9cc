-- name: clear
DELETE FROM host_life

-- name: put
INSERT OR REPLACE INTO host_life (host, start, finish, cpu_model, cpus, weight, price, labels)
VALUES (?, ?, ?, ?, ?, ?, ?, ?)

-- name: drop_lesser
-- A row with a start says more of the same host than one with no dates at all. An agent's row gives way too, and
-- the agent fills in what the new one lacks.
DELETE FROM host_life
WHERE host = ?1 AND (start IS NULL AND finish IS NULL
                     OR by_agent AND finish > ifnull(?2, 0) AND (?3 IS NULL OR start < ?3))

-- name: end_all
UPDATE host_life SET finish = ?1 WHERE finish IS NULL AND ifnull(start, 0) < ?1

-- name: count_ended
SELECT count(*) FROM host_life WHERE finish = ?
