-- name: names
SELECT max(number) FROM name

-- name: clusters
SELECT max(number) FROM cluster
