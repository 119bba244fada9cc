-- name: inventory
SELECT host, start, finish, cpu_model, cpus, weight, price, labels FROM host_life ORDER BY host, ifnull(start, -1)

-- name: marks
SELECT host, time, kind FROM host_mark ORDER BY time

-- name: part
SELECT body FROM part WHERE number = ?

-- name: hardware_errors
-- A machine check reaches every CPU, each of which may have a series.
SELECT host, min(strftime('%s', time)) * 1000000, kind, iif(kind = 'machine-check', max(errors), total(errors)),
       total(undated)
FROM hardware_errors
GROUP BY host, substr(time, 1, 13), kind
ORDER BY 2
