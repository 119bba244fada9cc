-- name: clear
DELETE FROM profile WHERE program = ? AND cpu_model = ?

-- name: put
INSERT INTO profile (program, cpu_model, symbol, share) VALUES (?, ?, ?, ?)

-- name: all
SELECT program, symbol, cpu_model, 1 AS crashes FROM crash WHERE ?1 IS NULL

-- name: cluster
SELECT program, symbol, cpu_model, 1 AS crashes FROM crash WHERE cluster = (SELECT number FROM cluster WHERE id = ?1)

-- name: label
SELECT program, symbol, cpu_model, 1 AS crashes FROM crash
WHERE label = (SELECT number FROM name WHERE text = ?1)
  AND cluster IN (SELECT cluster FROM cluster_day WHERE label = (SELECT number FROM name WHERE text = ?1))

-- name: host
SELECT program, symbol, cpu_model, 1 AS crashes FROM crash WHERE host = (SELECT number FROM name WHERE text = ?1)

-- name: counted
SELECT nullif(json_extract(value, '$[0]'), 0) AS program, nullif(json_extract(value, '$[1]'), 0) AS symbol,
       nullif(json_extract(value, '$[2]'), 0) AS cpu_model, json_extract(value, '$[3]') AS crashes
FROM json_each(?1)

-- name: shares
-- Follows `WITH cohort AS (one of the above)`. ?2 is a JSON object of each program's crashes, to divide by in
-- place of the cohort's; ?3 is the most rows. A symbol's share of cycles is averaged over the CPU models on
-- which the cohort's program crashed. A model without a profile of its own takes the program's general one, or
-- else any.
, counted AS MATERIALIZED (SELECT program, symbol, cpu_model, sum(crashes) AS crashes FROM cohort GROUP BY 1, 2, 3),
models AS MATERIALIZED (
    SELECT program,
           sum(crashes) AS crashes,
           (SELECT text FROM name WHERE number = counted.program) AS program_name,
           (SELECT text FROM name WHERE number = counted.cpu_model) AS model_name
    FROM counted GROUP BY program, cpu_model),
profiled AS MATERIALIZED (
    SELECT program, crashes, program_name,
           coalesce((SELECT cpu_model FROM profile WHERE profile.program = program_name AND cpu_model = model_name),
                    (SELECT min(cpu_model) FROM profile WHERE profile.program = program_name)) AS model
    FROM models),
commonest AS (
    SELECT program, sum(crashes) AS crashes,
           (SELECT text FROM name WHERE number = counted.program) AS program_name,
           (SELECT text FROM name WHERE number = counted.symbol) AS symbol_name
    FROM counted WHERE symbol IS NOT NULL GROUP BY program, symbol ORDER BY 2 DESC, 4 LIMIT ?3)
SELECT program_name,
       symbol_name,
       crashes,
       1.0 * crashes / coalesce((SELECT value FROM json_each(?2) WHERE key = program_name),
                                (SELECT sum(crashes) FROM models WHERE program IS commonest.program)),
       (SELECT sum(crashes * ifnull((SELECT share FROM profile WHERE profile.program = profiled.program_name
                                     AND cpu_model = model AND symbol = symbol_name), 0.0)) / sum(crashes)
        FROM profiled WHERE program = commonest.program AND model IS NOT NULL)
FROM commonest

-- name: program_crashes
SELECT json_extract(body, '$.programs') FROM snapshot
