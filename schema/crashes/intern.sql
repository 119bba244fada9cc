-- name: find_name
SELECT number FROM name WHERE text = ?

-- name: add_name
INSERT OR IGNORE INTO name (text) VALUES (?)

-- name: find_part
SELECT number FROM part WHERE hash = ? AND body = ?

-- name: add_part
INSERT INTO part (hash, body) VALUES (?, ?)

-- name: find_frame
SELECT number FROM frame
WHERE hash = ? AND module IS ? AND offset IS ? AND function IS ? AND file IS ? AND line IS ? AND inline IS ?
      AND trust IS ? AND omitted IS ? AND kind IS ? AND noreturn IS ?

-- name: add_frame
INSERT INTO frame (hash, module, offset, function, file, line, inline, trust, omitted, kind, noreturn)
VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
