-- name: sampled_hosts
SELECT name, first, last FROM sample_host

-- name: time_of_crash
SELECT time_from, core_size FROM crash_detail WHERE number = ?

-- name: recent_crashes
-- The newest of a cluster's crashes that its host has samples around, among its last few thousand.
SELECT sample_host.name, recent.time, time_from, core_size
FROM (SELECT number, host, time FROM crash
      WHERE cluster = (SELECT number FROM cluster WHERE id = ?1)
        AND time <= (SELECT max(last) FROM sample_host) + ?2
      ORDER BY time DESC LIMIT 5000) AS recent
CROSS JOIN name ON name.number = recent.host
CROSS JOIN sample_host ON sample_host.name = name.text
CROSS JOIN crash_detail ON crash_detail.number = recent.number
WHERE recent.time > first AND recent.time <= last + ?2
ORDER BY recent.time DESC
