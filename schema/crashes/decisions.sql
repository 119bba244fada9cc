-- ?1 is the time, ?2 a crash, ?3 its cluster and ?4 the cluster that it has just left.

-- name: decided
SELECT EXISTS (SELECT 1 FROM decision WHERE cluster = ?3), EXISTS (SELECT 1 FROM decision WHERE cluster = ?4)

-- name: recurs
-- Whether the crash came after its cluster was resolved, and in code that should have had the fix. That is the release
-- that it was resolved in, or a later one. Without a release, it is a build of the program or of the library that was
-- first seen after any that the cluster then had.
SELECT iif(resolved_in IS NOT NULL,
           (SELECT text = resolved_in
                   OR coalesce(version >= version_key(resolved_in),
                               release.time > (SELECT fixed.time FROM release AS fixed
                                               WHERE fixed.name = (SELECT number FROM name WHERE text = resolved_in)))
            FROM release JOIN name ON name.number = release.name WHERE release.name = crash.release),
           (SELECT coalesce((new.time, new.crash) > (old.time, old.crash), new.crash > last_crash)
            FROM build AS new LEFT JOIN build AS old ON old.build_id = newest_build WHERE new.build_id = crash.build_id)
           OR (SELECT coalesce((new.time, new.crash) > (old.time, old.crash), new.crash > last_crash)
               FROM module_build AS new LEFT JOIN module_build AS old ON old.build_id = newest_library
               WHERE new.build_id = (SELECT text FROM name WHERE number = library)
                     AND ?2 > (SELECT libraries_after FROM state)))
FROM decision JOIN crash USING (cluster)
WHERE cluster = ?3 AND state = 'resolved' AND crash.number = ?2 AND ?2 > last_crash

-- name: regress
UPDATE decision SET state = 'regressed', regressed_by = ?2, time = ?1 WHERE cluster = ?3

-- name: reopen
UPDATE decision SET state = 'open', conflict = 1, time = ?1 WHERE cluster = ?3

-- name: recurrences
-- Of the crashes that came after the decision, the first of each kind of code.
SELECT min(crash.number) FROM decision JOIN crash USING (cluster)
WHERE cluster = ?3 AND state = 'resolved' AND crash.number > last_crash GROUP BY build_id, library, release ORDER BY 1

-- name: note_library
-- Which library holds a crash's symbol may become known only after the decision.
UPDATE decision
SET newest_library = (SELECT build_id FROM module_build
                      WHERE build_id IN (newest_library, (SELECT text FROM crash JOIN name ON name.number = library
                                                          WHERE crash.number = ?2))
                      ORDER BY time DESC, crash DESC LIMIT 1)
WHERE cluster = ?3 AND state = 'resolved' AND ?2 <= last_crash

-- name: disown_regression
UPDATE decision SET state = 'resolved', regressed_by = NULL, time = ?1
WHERE cluster = ?3 AND state = 'regressed' AND (SELECT cluster FROM crash WHERE number = regressed_by) != ?3

-- name: copy
INSERT INTO decision (cluster, state, note, ticket, time, last_crash, newest_build, newest_library, resolved_in,
                      regressed_by, conflict)
SELECT ?3, state, note, ticket, time, last_crash, newest_build, newest_library, resolved_in, regressed_by, conflict
FROM decision WHERE cluster = ?4

-- name: hand_over
UPDATE decision SET cluster = ?3 WHERE cluster = ?4

-- name: drop_set_aside
DELETE FROM decision WHERE cluster < 0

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
    newest_library = (SELECT build_id FROM module_build WHERE build_id IN (decision.newest_library, old.newest_library)
                      ORDER BY time DESC, crash DESC LIMIT 1),
    resolved_in = iif(version_key(old.resolved_in) > version_key(decision.resolved_in), old.resolved_in,
                      coalesce(decision.resolved_in, old.resolved_in)),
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
