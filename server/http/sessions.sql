-- name: current
SELECT claim FROM ended_session WHERE CAST(claim AS INTEGER) >= CAST(strftime('%s', 'now') AS INTEGER)

-- name: add
INSERT OR IGNORE INTO ended_session (claim) VALUES (?)

-- name: forget_expired
DELETE FROM ended_session WHERE CAST(claim AS INTEGER) < CAST(strftime('%s', 'now') AS INTEGER)
