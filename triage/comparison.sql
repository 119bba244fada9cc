-- name: lives
-- A life without a finish lasts until the name's next one.
SELECT start, coalesce(finish, lead(start) OVER (PARTITION BY host ORDER BY ifnull(start, -1))),
       coalesce(weight, (SELECT avg(weight) FROM host_life), 1),
       coalesce(json_extract(labels, '$.release'), json_extract(labels, '$.version'))
FROM host_life
