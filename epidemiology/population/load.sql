-- name: inventory
SELECT host, start, finish, cpu_model, cpus, weight, price, labels FROM host_life ORDER BY host, ifnull(start, -1)

-- name: marks
SELECT host, time, kind FROM host_mark ORDER BY time

-- name: part
SELECT body FROM part WHERE number = ?

-- name: earlier_labels
SELECT host, until, labels FROM host_earlier_labels
WHERE EXISTS (SELECT 1 FROM host_life
              WHERE host = host_earlier_labels.host AND by_agent AND ifnull(start, 0) < until AND until <= finish)
ORDER BY host, until

-- name: hardware_errors
-- Of host ?1, or of all for NULL. A memory error shows in EDAC's count of its controller, and again among the
-- interrupts of every CPU that it reached, perhaps a few minutes later. So a period has the greater of the two.
SELECT host, min(time), kind, max(errors), max(undated)
FROM (SELECT host, kind, substr(time, 1, iif(kind = 'corrected', 10, 13)) AS period,
             min(strftime('%s', time)) * 1000000 AS time, total(errors) AS errors, total(undated) AS undated
      FROM hardware_errors
      WHERE ?1 IS NULL OR host = ?1
      GROUP BY host, kind, period, iif(metric GLOB 'node_edac_*', 'edac', metric))
GROUP BY host, kind, period
ORDER BY 2
