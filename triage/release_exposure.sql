-- name: lives
-- Each name's lives come together, the last one first.
SELECT host, start, finish, coalesce(weight, (SELECT avg(weight) FROM host_life), 1),
       iif(labels GLOB '*release"*' OR labels GLOB '*version"*',
           coalesce(json_extract(labels, '$.release'), json_extract(labels, '$.version')), NULL)
FROM host_life ORDER BY host DESC, ifnull(start, -1) DESC
