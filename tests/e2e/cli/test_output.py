"""Tables, CSV, JSON and closing summaries look the same in every command."""

import csv
import io
import json
import re
from xml.etree import ElementTree

import pytest

import lab
from commands import USE_OF, USES, flags_of
from packing import eventually
from queues import nats_servers
from records import crash, load
from service import Service

LACKING = {"modules": [{"name": "server", "build_id": "ab12", "symbols": "missing"}], "time": "2026-03-01T10:00:00Z"}
TABLES = ["clusters", "clusters --by label", "clusters --by host", "hosts", "symbols missing"]


@pytest.mark.parametrize("use", [use for use in USES if use.prints and "{server}" not in use.words], ids=str)
def test_json_is_one_object_a_line_and_nothing_else(desk, use):
    load(desk.db, [crash("lacking", **LACKING)])
    lines = desk.use(use, "--json", status=None if use.name == "doctor" else 0).stdout.splitlines()
    assert lines and all(isinstance(json.loads(line), dict) for line in lines)


def test_the_services_clients_print_json_too(desk, tmp_path):
    with Service(tmp_path / "served.db") as service:
        desk.names["server"] = service.url
        assert json.loads(desk.use(USE_OF["symbols push"], "--json").stdout)["sent"]
        assert json.loads(desk.use(USE_OF["upload"], "--json").stdout)["gate"] == "new"


def test_a_name_that_is_not_utf8_does_not_lose_its_line_of_json(desk):
    assert json.loads(desk.run("backup", "copy\udcff.db", "--json").stdout)["file"] == "copy?.db"
    assert "gone?" in desk.run("doctor", "--root", "host", "gone\udcff", "--json", status=1).stdout


def test_a_name_that_xml_cannot_hold_does_not_spoil_the_junit_file(desk):
    desk.run("upload", "gone\uffff\x01", "--server", desk.names["server"], "--junit", "junit.xml", status=1)
    case = ElementTree.parse(desk.folder / "junit.xml").find(".//testcase")
    assert case.get("name").startswith(r"gone\xef\xbf\xbf\x01: ")


@pytest.mark.parametrize("use", [use for use in USES if use.summary], ids=str)
def test_a_summary_is_one_line_of_the_counts_that_are_not_zero(desk, use):
    said = desk.use(use).stdout
    assert re.fullmatch(use.summary + "\n", said) and said[0].isdigit() and ", 0 " not in said


@pytest.mark.parametrize("name, said", [
    ("ingest", "1 input would be read"), ("delete", "1,001 crashes would be deleted"),
    ("prune", "0 specimens would be dropped"), ("split", "no more frames would divide it")])
def test_a_dry_run_says_what_would_be_and_changes_nothing(desk, name, said):
    assert {use.name for use in USES if "--dry-run" in flags_of(use.name)} == {"ingest", "delete", "prune", "split"}
    before = desk.db.read_bytes()
    assert desk.use(USE_OF[name], "--dry-run").stdout.splitlines()[-1] == said and desk.db.read_bytes() == before


@pytest.mark.parametrize("words", TABLES)
def test_a_table_and_its_csv_have_the_rows_of_the_json(desk, words):
    load(desk.db, [crash("lacking", "elsewhere", host="=web,4", **LACKING)])
    objects = [json.loads(line) for line in desk.run(*words.split(), "--json").stdout.splitlines()]
    rows = list(csv.DictReader(io.StringIO(desk.run(*words.split(), "--csv").stdout)))
    heading, *lines = desk.run(*words.split()).stdout.split("\n\n")[0].splitlines()
    assert len(objects) == len(rows) == len(lines) > 0
    assert heading.isupper() and len(re.split("  +", heading)) == len(rows[0])
    end = heading.index("CRASHES") + len("CRASHES")
    for whole, row, line in zip(objects, rows, lines):
        assert line[:end].endswith(f" {whole['crashes']}") and line == line.rstrip()
        assert set(row) - set(whole) <= {"goes_with"}
        for key in row.keys() & whole.keys() - {"alive", "labels", "reasons"}:
            assert row[key] == ("" if whole[key] is None else re.sub("^=", "'=", str(whole[key]).removesuffix(".0")))


@pytest.mark.parametrize("words", [*TABLES, "study --where 1"])
def test_no_rows_are_a_sentence_for_people_and_no_rows_for_programs(db, words):
    load(db, [])
    assert re.fullmatch(r"No [^\n]*\.\n", lab.run(*words.split(), "--db", db).stdout)
    if words in TABLES:
        assert lab.run(*words.split(), "--json", "--db", db).stdout == ""
        assert re.fullmatch(r"[a-z_,]+\n", lab.run(*words.split(), "--csv", "--db", db).stdout)


def test_numbers_stand_to_the_right_and_dates_ids_and_unknowns_to_the_left(desk):
    query = """SELECT 1 AS count, '2026-03-01' AS day, NULL AS unknown, '日本語' AS wide, '123e45' AS id, 'x' AS last
               UNION ALL SELECT 2.5e-9, NULL, NULL, 'e\u0301', '1', 'y'"""
    assert desk.run("sql", query).stdout.splitlines() == [
        "  count  day         unknown  wide    id      last",
        "      1  2026-03-01  -        日本語  123e45  x",
        "2.5e-09  -           -        e\u0301       1       y"]


def test_past_200_complaints_the_rest_are_only_counted(desk):
    done = desk.run("import", "crashes", "-", input=json.dumps(crash("good")) + "\n{}" * 300, status=1)
    assert done.stdout == "1 added, 300 refused\n" and done.stderr.count("\n") == 200


def test_a_watch_may_complain_again_in_its_next_round(tmp_path, background):
    with nats_servers(tmp_path) as nats:
        gone = [tmp_path / f"gone-{number}" for number in range(201)]
        watch = background("ingest", *gone, "--queue", nats.url, "--watch", "--interval", "0.1")
        eventually(lambda: watch.log.read_text().count("(no more are shown)") >= 2)
