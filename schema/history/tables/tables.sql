-- name: sample_points
CREATE TABLE x (host TEXT, metric TEXT, time TEXT, boot_id TEXT, unix_time REAL, monotonic REAL, value REAL, rate REAL)

-- name: rates_before
CREATE TABLE x (host TEXT, metric TEXT, time INTEGER, time_from TEXT, core_size INTEGER,
                rate REAL, usual REAL, usual_high REAL, percentile REAL)
