-- name: read
SELECT cluster, label, time, cpu, host, cpu_model, labels, release, build_id, modules
FROM crash WHERE number = ?

-- name: origins
SELECT time_from, host_from, cpu_from, cpu_model_from FROM crash_detail WHERE number = ?

-- name: set_origins
UPDATE crash_detail SET time_from = ?2, host_from = ?3, cpu_from = ?4, cpu_model_from = ?5 WHERE number = ?1

-- name: set_unindexed
-- SQLite rewrites the entry of each index whose column is set, even to the value that it has. Hence three forms.
UPDATE crash SET cpu = ?2, cpu_model = ?3, labels = ?4 WHERE number = ?1

-- name: set_with_host
UPDATE crash SET cpu = ?2, cpu_model = ?3, labels = ?4, host = ?5 WHERE number = ?1

-- name: set_all
UPDATE crash SET cpu = ?2, cpu_model = ?3, labels = ?4, host = ?5, time = ?6, release = ?7 WHERE number = ?1
