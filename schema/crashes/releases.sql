-- name: pushed
SELECT release FROM build_release WHERE build_id = ?

-- name: note_build
INSERT INTO build (build_id, time, crash) SELECT ?1, ?2, ?3 WHERE ?1
ON CONFLICT (build_id) DO UPDATE SET time = ?2 WHERE ?2 < time

-- name: note_modules
INSERT INTO module_build (build_id, time, crash)
SELECT json_extract(value, '$.build_id'), ?2, ?3 FROM part, json_each(body)
WHERE number = ?1 AND json_extract(value, '$.build_id') IS NOT NULL
ON CONFLICT (build_id) DO UPDATE SET time = ?2 WHERE ?2 < time

-- name: note_release
INSERT INTO release (name, version, time) SELECT number, version_key(text), ?2 FROM name WHERE number = ?1
ON CONFLICT (name) DO UPDATE SET time = ?2 WHERE ?2 < time
