-- name: find
SELECT number FROM crash WHERE id = ?

-- name: is_deleted
SELECT 1 FROM deleted_crash WHERE id = ?

-- name: find_prefix
SELECT number FROM crash WHERE id BETWEEN lower(?1) AND lower(?1) || char(0x10ffff) LIMIT 2

-- name: next
SELECT number FROM crash WHERE number > ? ORDER BY number LIMIT 1

-- name: add
INSERT INTO crash (number, label, symbol, cluster, tags,
                   id, time, cpu, host, cpu_model, program, build_id, labels, modules, stack, features)
VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)

-- name: update
UPDATE crash
SET label = ?2, symbol = ?3, cluster = ?4, tags = ?5, time = ?7, cpu = ?8, host = ?9, cpu_model = ?10,
    program = ?11, build_id = ?12, labels = ?13, modules = ?14, stack = ?15, features = ?16
WHERE number = ?1 AND id = ?6

-- name: update_judgement
UPDATE crash SET label = ?2, symbol = ?3, cluster = ?4, tags = ?5
WHERE number = ?1 AND (label, symbol, cluster, tags) IS NOT (?2, ?3, ?4, ?5)

-- name: note_build
INSERT INTO build (build_id, time, crash) VALUES (?1, ?2, ?3) ON CONFLICT (build_id) DO UPDATE SET time = ?2 WHERE ?2 < time

-- name: note_arrival
INSERT INTO arrival (crash, time) VALUES (?, ?)

-- name: membership
SELECT cluster, label, time FROM crash WHERE number = ?

-- name: load
SELECT stack, tags, labels, modules, features,
       id,
       (SELECT text FROM name WHERE number = label),
       (SELECT signature FROM cluster WHERE number = cluster),
       (SELECT text FROM name WHERE number = symbol),
       (SELECT text FROM name WHERE number = host),
       (SELECT text FROM name WHERE number = cpu_model),
       (SELECT text FROM name WHERE number = program),
       (SELECT text FROM name WHERE number = build_id),
       time, cpu
FROM crash WHERE number = ?

-- name: part
SELECT body FROM part WHERE number = ?

-- name: stack
-- In the order of FRAME_FIELDS.
SELECT (SELECT text FROM name WHERE number = module), offset, function,
       (SELECT text FROM name WHERE number = file), line, inline,
       (SELECT text FROM name WHERE number = trust), omitted, (SELECT text FROM name WHERE number = frame.kind)
FROM part CROSS JOIN json_each(body) AS item CROSS JOIN frame ON frame.number = item.value
WHERE part.number = ?
