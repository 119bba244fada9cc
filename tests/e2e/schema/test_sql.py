import contextlib
import csv
import io
import re
import sqlite3
from datetime import datetime, timezone

import pytest

import lab
from records import column, crash, exported, frame, id_of, load

MANUAL = (lab.ROOT / "docs" / "sql.md").read_text()
QUERIES = dict(re.findall(r"### (.*)\n\n```sql\n([^`]*)```", MANUAL))
TODAY = datetime.now(timezone.utc).strftime("%Y-%m-%dT00")
SLIPPED = {"features": {"stack_slip": 8}, "host": "bad", "cpu": 7, "labels": {"region": "east"}}
RETURNED = {"features": {"arrival": "return", "target": "0x0"}, "returned_from": "decode_row",
            "red_zone": [{"offset": -8, "value": "0x0", "kind": "zero"},
                         {"offset": -16, "value": "0x5511", "kind": "return-address", "points_at": "unwind+0x12"}],
            "modules": [{"name": "libunwind.so.8", "version": "1.6"}, {"name": "server"}]}
FLEET = [
    *(crash(f"loop{n}", host="looping", time=f"{TODAY}:0{n}:00Z", build_id="b2") for n in range(5)),
    *(crash(f"race{n}", "scan", "main", **RETURNED, host=f"h{n}", time="2020-01-01",
            build_id=f"b{n}") for n in range(3)),
    crash("slip0", "decode_row", "scan", "main", **SLIPPED, time="2020-01-03"),
    crash("slip1", "hash", "decode_row", frame("stale", trust="scan"), **SLIPPED, time="2020-01-02"),
    crash("flip", "sort", features={"flipped_bit": 45}, host="dimm", cpu=1),
]
ANSWERS = {
    "Crashes by mechanism": [("null-deref", 5, 1), ("return-to-null", 3, 3), ("misaligned-stack", 2, 1),
                             ("bad-access", 1, 1)],
    "The largest clusters of the last week": [("null-deref: parse | serve | main", 5)],
    "Clusters that only one build has": [("null-deref: parse | serve | main", "b2", 5)],
    "One function that hides several mechanisms": [("decode_row", 2, 4)],
    "Who calls a crashing function": [("scan", 1)],
    "Signs of bad hardware, by host and CPU": [("bad", 7, 2, 2), ("dimm", 1, 1, 1)],
    "One mechanism by region": [("east", 2, "2020-01-02T00:00:00Z")],
    "Crash loops": [("looping", "server", TODAY, 5)],
    "What ran just before a bad return": [("unwind+0x12", 3)],
    "The versions of a library under each label": [("return-to-null", "1.6", 3)],
}


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    db = tmp_path_factory.mktemp("sql") / "fleet.db"
    load(db, FLEET)
    return db


@pytest.mark.parametrize("title", QUERIES | ANSWERS)
def test_each_query_of_the_manual_gives_the_right_answer(fleet, title):
    assert [tuple(row.values()) for row in lab.sql(fleet, QUERIES[title])] == ANSWERS[title]


def test_the_manual_lists_the_columns_that_the_views_have(fleet):
    views = {row["view"]: row["columns"].split(", ") for row in lab.rows("sql", "--views", "--db", fleet)}
    for view, columns in re.findall(r"^\| `(\w+)` \|[^|]*\| (`.*) \|$", MANUAL, re.M):
        assert re.findall(r"`(\w+)`", columns) == views[view]
    assert [view for view in views if f"`{view}`" not in MANUAL] == []


def test_the_views_spell_values_as_the_record_does(db):
    frames = frame("f", offset="0xffffffffff600000", inline=True, line=7, file="a.c"), frame(None, None, None)
    load(db, [crash(0, *frames, time="2026-03-01T10:00:00.25Z", fault_address="0x8000000000000000",
                    registers={"rax": "0x0", "rsp": "0xfff0"},
                    red_zone=[{"offset": -8, "value": "0x100"}, {"offset": -16}]),
              crash(1, frames=[], time="2026-03-01T10:00:00Z", fault_address=None)])
    records = exported(db)
    for record, row in zip(records, lab.sql(db, "SELECT * FROM crashes ORDER BY number"), strict=True):
        scalars = {key: value for key, value in record.items() if not isinstance(value, (list, dict))}
        assert (scalars | record["features"]).items() <= row.items()
    own = {"crash_id": id_of(0)}
    assert lab.sql(db, "SELECT * FROM frames") == [own | {"depth": n} | f for n, f in enumerate(records[0]["frames"])]
    assert lab.sql(db, "SELECT * FROM red_zone") == [own | word for word in records[0]["red_zone"]]
    assert {row["name"]: row["value"] for row in lab.sql(db, "SELECT * FROM registers")} == records[0]["registers"]


def test_other_tools_can_read_every_view_but_the_two_that_unpack_samples(fleet):
    with contextlib.closing(sqlite3.connect(fleet)) as other:
        names = [name for (name,) in other.execute("SELECT name FROM sqlite_master WHERE type = 'view'")]
        sizes = {name: len(other.execute(f"SELECT * FROM {name}").fetchall())
                 for name in names if name not in ("samples", "crash_rates")}
    assert sizes["crashes"] == len(FLEET)


def test_nothing_but_one_reading_statement_is_run(fleet, tmp_path):
    before = fleet.read_bytes()
    for query in ["DELETE FROM crash", "WITH x AS (SELECT 1) UPDATE state SET changes = 0", "DROP VIEW frames",
                  "PRAGMA user_version = 9", "PRAGMA journal_mode = DELETE", "VACUUM", f"VACUUM INTO '{tmp_path}/copy'",
                  f"ATTACH '{tmp_path}/other' AS other", "CREATE TEMP TABLE t (x)", "BEGIN IMMEDIATE", "REINDEX",
                  "UPDATE sqlite_master SET sql = ''", "SELECT 1; DELETE FROM crash", "SELECT load_extension('x')",
                  "SELECT ?", " ", 'SELECT "lable" FROM crashes']:
        done = lab.run("sql", query, "--db", fleet, status=1)
        assert done.stderr.startswith("epicore: ") and not done.stdout, query
    assert fleet.read_bytes() == before and not list(tmp_path.iterdir())


def test_a_query_may_come_on_standard_input_with_comments(fleet):
    done = lab.run("sql", "-", "--csv", "--db", fleet,
                   input="\ufeff-- how many\r\nSELECT count(*) n FROM crashes; -- all\r\n")
    assert done.stdout == f"n\n{len(FLEET)}\n"


def test_csv_keeps_cells_apart_and_formulas_inert(db):
    texts = ['a,"b"\nc', "=1+1", " @SUM(A1)", "-2+3", "+x", "plain"]
    load(db, [crash(text, message=text) for text in texts])
    query = 'SELECT message AS "=m", -8 n, NULL FROM crashes ORDER BY number'
    printed = lab.run("sql", query, "--csv", "--db", db).stdout
    cells = [texts[0], *("'" + text for text in texts[1:-1]), texts[-1]]
    assert list(csv.reader(io.StringIO(printed))) == [["'=m", "n", "NULL"], *([cell, "-8", ""] for cell in cells)]


def test_json_keeps_types_and_every_column(fleet):
    assert lab.sql(fleet, "SELECT 1 a, 2.5 a, NULL n, x'00ff' b, x'' e, 9e999 i, CAST(x'ff' AS TEXT) t") == [
        {"a": 1, "a:2": 2.5, "n": None, "b": "00ff", "e": "", "i": None, "t": "?"}]


def test_a_table_sends_no_control_character_to_the_terminal(db):
    load(db, [crash(0, message="\x1b[2Jgone")])
    assert lab.run("sql", "SELECT message FROM crashes", "--db", db).stdout == "message\n\\x1b[2Jgone\n"


def test_the_hosts_view_is_fresh(db):
    for count in 1, 2:
        load(db, [crash(count, host="h")])
        assert column(db, "SELECT crashes FROM hosts") == [count]
