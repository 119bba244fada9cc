"""Each file in databases/ is a dump of what some version wrote, with the records and the views that it gave."""

import contextlib
import json
import sqlite3

import pytest

import lab
from records import column, crash, exported, load

DUMPS = sorted((lab.ROOT / "tests" / "e2e" / "schema" / "databases").glob("*.sql"))


def known(value):
    """Without the nulls, since a later record has more fields."""
    if isinstance(value, dict):
        return {key: known(item) for key, item in value.items() if item is not None}
    return [known(item) for item in value] if isinstance(value, list) else value


@pytest.mark.parametrize("dump", DUMPS, ids=lambda dump: dump.stem)
def test_an_old_database_keeps_its_records_and_takes_new_ones(db, dump):
    with contextlib.closing(sqlite3.connect(db)) as old:
        old.executescript(dump.read_text())
    contents = json.loads(dump.with_suffix(".json").read_text())
    records = contents["records"]
    for view, rows in contents["views"].items():
        columns = ", ".join(f'"{name}"' for name in rows[0])
        assert lab.sql(db, f"SELECT {columns} FROM {view}") == rows, view
    assert known(exported(db)) == known(records)

    (frames,) = column(db, "SELECT count(*) FROM frame")
    load(db, [records[0] | {"id": crash("new")["id"]}])
    assert column(db, "SELECT count(*) FROM frame") == [frames]
    assert column(db, "SELECT sum(crashes) FROM clusters") == [len(records) + 1]
    assert column(db, "SELECT count(*) FROM tags WHERE tag = 'ours'") == [2]
    assert column(db, "SELECT crashes FROM hosts WHERE host = 'web-1'") == [2]
