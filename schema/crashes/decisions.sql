-- ?1 is the time, ?2 a crash, ?3 its cluster and ?4 the cluster that it has just left.

-- name: decided
SELECT EXISTS (SELECT 1 FROM decision WHERE cluster = ?3), EXISTS (SELECT 1 FROM decision WHERE cluster = ?4)

-- name: regress
-- By a crash that came after the decision, in a build first seen after any that the cluster then had.
UPDATE decision SET state = 'regressed', regressed_by = ?2, time = ?1
WHERE cluster = ?3 AND state = 'resolved' AND ?2 > last_crash
      AND EXISTS (SELECT 1 FROM crash JOIN build USING (build_id)
                  LEFT JOIN build AS old ON old.build_id = newest_build
                  WHERE crash.number = ?2
                        AND coalesce((build.time, build.crash) > (old.time, old.crash), build.crash > last_crash))

-- name: latest_recurrence
-- Of the crashes that came after the decision, the first in the newest build.
SELECT crash.number FROM decision JOIN crash USING (cluster) JOIN build USING (build_id)
WHERE cluster = ?3 AND crash.number > last_crash ORDER BY build.time DESC, build.crash DESC, crash.number LIMIT 1

-- name: copy
INSERT INTO decision (cluster, state, note, ticket, time, last_crash, newest_build, regressed_by, conflict)
SELECT ?3, state, note, ticket, time, last_crash, newest_build, regressed_by, conflict
FROM decision WHERE cluster = ?4

-- name: reopen_for_this
-- The crash was there to be seen when the decision was made, and was left open.
UPDATE decision SET state = 'open', conflict = 1, time = ?1
WHERE cluster = ?3 AND state IN ('resolved', 'ignored') AND ?2 <= last_crash

-- name: reopen_for_others
UPDATE decision SET state = 'open', conflict = 1, time = ?1
WHERE cluster = ?3 AND state IN ('resolved', 'ignored')
      AND EXISTS (SELECT 1 FROM crash WHERE cluster = ?3 AND number != ?2 AND number <= last_crash)

-- name: merge
-- A regression outweighs any other state. No note and no ticket is lost.
UPDATE decision
SET state = CASE WHEN decision.state = old.state THEN old.state
                 WHEN 'regressed' IN (decision.state, old.state) THEN 'regressed' ELSE 'open' END,
    conflict = iif(decision.state = old.state, decision.conflict, 'regressed' NOT IN (decision.state, old.state)),
    time = iif(decision.state = old.state, decision.time, ?1),
    regressed_by = coalesce(decision.regressed_by, old.regressed_by),
    last_crash = max(decision.last_crash, old.last_crash),
    newest_build = (SELECT build_id FROM build WHERE build_id IN (decision.newest_build, old.newest_build)
                    ORDER BY time DESC, crash DESC LIMIT 1),
    ticket = coalesce(decision.ticket, old.ticket),
    note = nullif(ltrim(
        coalesce(decision.note, '')
        || iif(instr(coalesce(decision.note, ''), old.note) = 0, char(10) || old.note, '')
        || iif(decision.ticket != old.ticket AND instr(coalesce(decision.note, ''), old.ticket) = 0,
               char(10) || old.ticket, ''), char(10)), '')
FROM (SELECT * FROM decision WHERE cluster = ?4) AS old
WHERE decision.cluster = ?3

-- name: drop_if_left
-- So that an alias that comes back to life takes the decision of that day, and not its own old one.
DELETE FROM decision WHERE cluster = ?4 AND NOT EXISTS (SELECT 1 FROM cluster_day WHERE cluster = ?4)
