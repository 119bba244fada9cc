-- name: name
SELECT text FROM name WHERE number = ?

-- name: part
SELECT body FROM part WHERE number = ?

-- name: frame
-- In the order of FRAME_FIELDS.
SELECT (SELECT text FROM name WHERE number = module), offset, function,
       (SELECT text FROM name WHERE number = file), line, inline,
       (SELECT text FROM name WHERE number = trust), omitted, (SELECT text FROM name WHERE number = frame.kind),
       noreturn
FROM frame WHERE number = ?
