-- name: create
-- Writes the SQL that makes the draft of table ?1, whose changing columns are ?2.
SELECT printf('CREATE TABLE main.epicore_draft_%s (%s, PRIMARY KEY (%s))%s;', ?1,
              (SELECT group_concat(printf('"%w" %s', name, type)) FROM pragma_table_info(?1, 'main')),
              (SELECT group_concat(name) FROM (SELECT name FROM pragma_table_info(?1, 'main') WHERE pk ORDER BY pk)),
              (SELECT ' WITHOUT ROWID' FROM sqlite_master WHERE name = ?1 AND sql LIKE '%WITHOUT ROWID'))
       || ifnull(group_concat(printf('CREATE INDEX main."epicore_draft_%w" ON epicore_draft_%s %s;', name, ?1, definition), ''), '')
FROM (SELECT name, substr(sql, instr(sql, '(')) AS definition FROM sqlite_master
      WHERE type = 'index' AND tbl_name = ?1 AND sql IS NOT NULL)
WHERE ?2 IS NULL OR EXISTS (SELECT 1 FROM json_each(?2) WHERE instr(lower(definition), value))

-- name: copy
SELECT printf('REPLACE INTO epicore_draft_%s SELECT %s FROM main.%s WHERE number BETWEEN ? AND ?', ?1,
              group_concat(ifnull((SELECT printf('planned_%s(number, %d)', ?1, key) FROM json_each(?2) WHERE value = name),
                                  printf('"%w"', name))),
              ?1)
FROM pragma_table_info(?1, 'main')

-- name: open_catalog
PRAGMA writable_schema = ON

-- name: exchange
-- A table or an index is the tree that starts at its root page, and two that are defined alike can trade trees.
-- Renaming would take the triggers along, and cannot give an index another name.
WITH pair AS MATERIALIZED (
    SELECT own.name, other.rootpage FROM sqlite_master AS own JOIN sqlite_master AS other
    ON other.name = 'epicore_draft_' || own.name OR own.name = 'epicore_draft_' || other.name
)
UPDATE sqlite_master SET rootpage = (SELECT rootpage FROM pair WHERE pair.name = sqlite_master.name)
WHERE name IN (SELECT name FROM pair)

-- name: announce
-- Writes the SQL that makes every connection read the catalog again.
SELECT printf('PRAGMA schema_version = %d', schema_version + 1) FROM pragma_schema_version

-- name: close_catalog
PRAGMA writable_schema = RESET

-- name: overwrite
PRAGMA secure_delete = ON

-- name: next_table
SELECT name FROM sqlite_master WHERE type = 'table' AND name GLOB 'epicore_draft_*' LIMIT 1

-- name: count
SELECT 'SELECT count(*) FROM ' || ?

-- name: shorten
-- Writes the SQL that deletes the first rows of table ?1.
SELECT printf('DELETE FROM %s WHERE (%s) IN (SELECT %s FROM %s ORDER BY %s LIMIT ?)', ?1, key, key, ?1, key)
FROM (SELECT group_concat(name) AS key FROM (SELECT name FROM pragma_table_info(?1) WHERE pk ORDER BY pk))

-- name: drop
-- Writes the SQL that drops an index of table ?1, or at last the table.
SELECT printf('DROP %s "%w"', type, name) FROM sqlite_master WHERE tbl_name = ? AND sql IS NOT NULL ORDER BY type LIMIT 1
