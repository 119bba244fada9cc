-- name: in_order
SELECT release.name, text FROM release JOIN name ON number = release.name ORDER BY version, time, text

-- name: of_build
SELECT release FROM build_release WHERE build_id = ?

-- name: name_build
INSERT OR REPLACE INTO build_release (build_id, release) VALUES (?, ?)

-- name: span
-- The numbers that the crashes of a build lie between.
SELECT crash, (SELECT max(number) FROM crash) FROM build JOIN name ON name.number = build.build_id WHERE text = ?

-- name: name_crashes
-- Gives release ?2 to the crashes of build ?1 that have none, or have ?3, which was said of the build before. It
-- looks at those from ?4 to ?5.
UPDATE crash SET release = ?2
WHERE number BETWEEN ?4 AND ?5 AND build_id = (SELECT number FROM name WHERE text = ?1)
      AND (release IS NULL OR release = (SELECT number FROM name WHERE text = ?3))

-- name: date
INSERT INTO release (name, version, time)
SELECT ?1, version_key((SELECT text FROM name WHERE number = ?1)), coalesce(min(time), ?2)
FROM crash WHERE number BETWEEN ?3 AND ?4 AND +release = ?1 GROUP BY +release
ON CONFLICT (name) DO UPDATE SET time = min(time, excluded.time)

-- name: awaited
SELECT cluster FROM decision WHERE state = 'resolved' AND resolved_in IS NOT NULL
