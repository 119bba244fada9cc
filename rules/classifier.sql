-- name: files
SELECT path, text FROM rule_file

-- name: forget_files
DELETE FROM rule_file

-- name: add_file
INSERT INTO rule_file (path, text) VALUES (?, ?)

-- name: is_current
SELECT rules IS ? FROM state

-- name: set_current
UPDATE state SET rules = ?

-- name: forget_revisions
DELETE FROM revision
