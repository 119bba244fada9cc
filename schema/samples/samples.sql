-- name: host
SELECT number, first, last, fresh_first, fresh_last, fresh_samples, fresh_points FROM sample_host WHERE name = ?

-- name: add_host
INSERT INTO sample_host (name, first, last) VALUES (?, 0, 0)

-- name: save_host
UPDATE sample_host SET first = ?, last = ?, fresh_first = ?, fresh_last = ?, fresh_samples = ?, fresh_points = ?
WHERE number = ?

-- name: add_fresh
INSERT INTO sample_fresh (host, body) VALUES (?, ?)

-- name: clear_fresh
DELETE FROM sample_fresh WHERE host = ?

-- name: hour
-- All NULL for one that was thinned.
SELECT last, samples, points FROM sample_outline LEFT JOIN sample_hour USING (host, hour) WHERE host = ? AND hour = ?

-- name: put_hour
INSERT OR REPLACE INTO sample_hour (host, hour, samples, points, last, body) VALUES (?, ?, ?, ?, ?, ?)

-- name: put_outline
INSERT OR REPLACE INTO sample_outline (host, hour, body) VALUES (?, ?, ?)

-- name: last_errors
SELECT last FROM sample_error WHERE host = ? AND series = ? AND hour <= ? ORDER BY hour DESC LIMIT 1

-- name: put_errors
INSERT OR REPLACE INTO sample_error (host, series, hour, kind, time, first, last, rise)
VALUES (?, ?, ?, ?, ?, ?, ?, ?)

-- name: life
-- The last life of host ?1 that had begun by ?2, or else its first; and whether that is machine ?3.
SELECT rowid,
       ifnull(machine = ?3, 1) AND (by_agent OR ifnull(finish > ?2, 1) AND ifnull(start <= ?2, 1)),
       ifnull(start, 0)
FROM host_life WHERE host = ?1
ORDER BY ifnull(start, 0) > ?2, abs(?2 - ifnull(start, 0)) LIMIT 1

-- name: add_life
INSERT OR REPLACE INTO host_life (host, start, finish, machine, cpu_model, cpus, labels, by_agent)
VALUES (?, ?, ?, ?, ?, ?, ?, 1)

-- name: keep_earlier_labels
-- Of life ?1, if a sample of time ?2 that is not late brings other labels, ?3. ?4 is the life's new finish.
INSERT OR REPLACE INTO host_earlier_labels (host, until, labels)
SELECT host, ?2, labels FROM host_life WHERE rowid = ?1 AND by_agent AND ?4 >= finish AND labels IS NOT ?3

-- name: renew_life
-- What was imported has the last word, and a late sample has none.
UPDATE OR IGNORE host_life
SET start = iif(by_agent AND start > ?3, ?2, start),
    finish = iif(by_agent, max(finish, ?3), finish),
    machine = ifnull(machine, ?4),
    cpu_model = iif(by_agent AND ?3 >= finish, ifnull(?5, cpu_model), ifnull(cpu_model, ?5)),
    cpus = iif(by_agent AND ?3 >= finish, ifnull(?6, cpus), ifnull(cpus, ?6)),
    labels = iif(by_agent AND ?3 >= finish, ?7, nullif(json_patch(ifnull(?7, '{}'), ifnull(labels, '{}')), '{}'))
WHERE host = ?1 AND rowid = ?8

-- name: stale_hosts
SELECT name FROM sample_host WHERE fresh_samples AND fresh_last < ?

-- name: crash_times
SELECT sample_host.number, crash.time
FROM sample_host CROSS JOIN name ON name.text = sample_host.name CROSS JOIN crash ON crash.host = name.number
WHERE first < ?1 AND crash.time < ?1 + ?2

-- name: old_hours
SELECT sample_hour.rowid, host, hour FROM sample_host CROSS JOIN sample_hour ON host = number WHERE hour < ?

-- name: old_outlines
SELECT sample_outline.rowid, host, hour FROM sample_host CROSS JOIN sample_outline ON host = number WHERE hour < ?

-- name: hour_bytes
SELECT length(body) FROM sample_hour WHERE rowid = ? AND host = ? AND hour = ?

-- name: outline_bytes
SELECT length(body) FROM sample_outline WHERE rowid = ? AND host = ? AND hour = ?

-- name: delete_hour
DELETE FROM sample_hour WHERE rowid = ? AND host = ? AND hour = ?

-- name: delete_outline
DELETE FROM sample_outline WHERE rowid = ? AND host = ? AND hour = ?

-- name: forget_dropped
DELETE FROM sample_host
WHERE NOT fresh_samples AND NOT EXISTS (SELECT 1 FROM sample_outline WHERE host = number);
UPDATE sample_host
SET first = max(first, ifnull((SELECT min(hour) FROM sample_outline WHERE host = number) * 3600000000, fresh_first));
