"""A database of each released format opens whole. freeze_database.py makes the fixtures."""

import contextlib
import sqlite3

import pytest

import lab
from freeze_database import DECISIONS, FORMATS, specimen_hashes, thaw
from records import column, crash, exported, load

DERIVED = {"signature", "symbol"}


@pytest.fixture(params=FORMATS, ids="format-{}".format)
def frozen(request, db):
    return thaw(request.param, db)


def known(value):
    """Without the nulls and the empty lists, since a later record has more fields."""
    if isinstance(value, dict):
        return {key: known(item) for key, item in value.items() if item not in (None, []) and key not in DERIVED}
    return [known(item) for item in value] if isinstance(value, list) else value


def raw_rows(db, query):
    with contextlib.closing(sqlite3.connect(db)) as raw:
        return raw.execute(query).fetchall()


def test_the_first_release_has_its_fixture():
    assert 1 in FORMATS


def test_every_record_and_every_row_that_a_user_stored_is_still_there(db, frozen):
    assert known(exported(db)) == known(frozen["records"])
    for view, rows in frozen["views"].items():
        columns = ", ".join(f'"{name}"' for name in rows[0])
        assert lab.sql(db, f"SELECT {columns} FROM {view}") == rows, view


def test_each_crash_keeps_its_decision_and_each_cluster_id_answers(db, frozen):
    assert lab.sql(db, DECISIONS) == frozen["decisions"]
    assert {row["state"] for row in frozen["decisions"]} == {"open", "resolved", "ignored"}
    for cluster_id in frozen["clusters"]:
        lab.run("show", cluster_id, "--db", db)


def test_the_specimens_are_the_same_and_can_be_analyzed(db, frozen):
    assert specimen_hashes(db) == frozen["specimens"]
    records = lab.analyze_all([db.with_name(crash_id) for crash_id in frozen["specimens"]])
    assert [record["id"] for record in records] == list(frozen["specimens"])


def test_it_keeps_its_rules_and_takes_new_crashes(db, frozen):
    (imported,) = [record for record in frozen["records"] if record["host"] == "web-1"]
    (frames,) = column(db, "SELECT count(*) FROM frame")
    load(db, [imported | {"id": crash("new")["id"]}])
    assert column(db, "SELECT count(*) FROM frame") == [frames]
    assert column(db, "SELECT sum(crashes) FROM clusters") == [len(frozen["records"]) + 1]
    assert column(db, "SELECT count(*) FROM tags WHERE tag = 'ours'") == [2]
    assert column(db, "SELECT crashes FROM hosts WHERE host = 'web-1'") == [2]


@pytest.mark.usefixtures("frozen")
def test_it_ends_with_the_schema_of_a_new_database(db):
    new = db.with_name("new.db")
    load(new, [crash("new")])
    lab.run("clusters", "--db", db)
    schema = "SELECT type, name, sql FROM sqlite_schema WHERE name NOT GLOB 'sqlite_*' ORDER BY 1, 2"
    for query in (schema, "PRAGMA user_version", "PRAGMA integrity_check", "PRAGMA foreign_key_check"):
        assert raw_rows(db, query) == raw_rows(new, query), query
