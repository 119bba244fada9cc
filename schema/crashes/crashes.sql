-- name: find
SELECT number FROM crash WHERE id = ?

-- name: is_deleted
SELECT 1 FROM deleted_crash WHERE id = ?

-- name: find_prefix
SELECT number FROM crash WHERE id BETWEEN lower(?1) AND lower(?1) || char(0x10ffff) LIMIT 2

-- name: next
SELECT number FROM crash WHERE number > ? ORDER BY number LIMIT 1

-- name: add
INSERT INTO crash (number, label, symbol, cluster, tags, library,
                   id, time, cpu, host, cpu_model, program, build_id, labels, modules, stack, features, release)
VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)

-- name: update
UPDATE crash
SET label = ?2, symbol = ?3, cluster = ?4, tags = ?5, library = ?6, time = ?8, cpu = ?9, host = ?10, cpu_model = ?11,
    program = ?12, build_id = ?13, labels = ?14, modules = ?15, stack = ?16, features = ?17, release = ?18
WHERE number = ?1 AND id = ?7

-- name: update_judgement
UPDATE crash SET label = ?2, symbol = ?3, cluster = ?4, tags = ?5, library = ?6
WHERE number = ?1 AND (label, symbol, cluster, tags, library) IS NOT (?2, ?3, ?4, ?5, ?6)

-- name: note_arrival
INSERT INTO arrival (crash, time) VALUES (?, ?)

-- name: membership
SELECT cluster, label, time FROM crash WHERE number = ?

-- name: load
SELECT stack, tags, labels, modules, features,
       id,
       (SELECT signature FROM cluster WHERE number = cluster),
       (SELECT text FROM name WHERE number = symbol),
       label, host, cpu_model, program, build_id, time, cpu
FROM crash WHERE number = ?
