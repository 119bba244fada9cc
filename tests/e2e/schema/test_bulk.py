"""What reading ahead, printing behind and correcting in place must not change."""

import contextlib
import json
import sqlite3
import subprocess

import pytest

import lab
from packing import eventually
from records import column, crash, exported, id_of, load, rules

SPOILED = {
    rb'"a\u0000b"': r"\u0000 is not allowed", rb'"\ud83d!"': "half of a surrogate pair",
    rb'"\ude00"': "half of a surrogate pair", b'"\xc0\xaf"': "a byte that is not UTF-8",
    b'"\xed\xa0\x80"': "a byte that is not UTF-8", b"9223372036854775808": "too big integer",
    b"1e999": "too big number", b"[" * 3000 + b"]" * 3000: "nested too deeply", b"NaN": "invalid char in json text",
}


def lines_of(records):
    return "".join(json.dumps(record) + "\n" for record in records).encode()


@contextlib.contextmanager
def importing_from_a_pipe(db):
    load(db, [])
    with subprocess.Popen(lab.command("import", "crashes", "-", "--db", db), env=lab.environment(), bufsize=0,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        yield process


def stored(db):
    return column(db, "SELECT count(*) FROM crashes")[0]


def test_json_that_no_record_may_hold_is_refused_by_its_line(db, tmp_path):
    path = tmp_path / "records.jsonl"
    good = [crash(n, message='\U0001f600 é "\\u0000" \\') for n in range(3)]
    path.write_bytes(lines_of(good[:1]) + b"".join(b'{"id": "a", "note": %s}\n' % value for value in SPOILED)
                     + lines_of(good[1:]).replace(b"\n", b" ", 1))
    messages = lab.run("import", "crashes", path, "--db", db, status=1).stderr.splitlines()
    assert len(messages) == len(SPOILED)
    for line, (message, cause) in enumerate(zip(messages, SPOILED.values()), start=2):
        assert f"records.jsonl:{line}: not valid JSON: {cause} near '" in message
    assert [record["message"] for record in exported(db)] == [record["message"] for record in good]


def test_what_follows_a_record_on_its_line_is_not_overlooked(db, tmp_path):
    path = tmp_path / "records.jsonl"
    path.write_text('{"id": "a"}\n{"id": "b"}": 1}\n')
    assert "records.jsonl:2: expected a JSON object" in lab.run("import", "crashes", path, "--db", db, status=1).stderr
    assert stored(db) == 2


def test_a_pipe_that_pauses_in_a_line_holds_nothing_back_and_new_rules_are_followed(db, tmp_path):
    text = lines_of(crash(n) for n in range(3000))
    middle = text.index(id_of(1000).encode())
    with importing_from_a_pipe(db) as process:
        process.stdin.write(text[:middle])
        eventually(lambda: stored(db) == 1000)
        folder = rules(tmp_path / "rules", {"tags/seen.rule": "when: signal = 'SIGSEGV'\nsummary: Seen.\n"})
        lab.run("reclassify", "--rules", folder, "--db", db)
        assert process.communicate(text[middle:])[0] == b"3,000 added\n"
    records = exported(db)
    assert [record["id"] for record in records] == [id_of(n) for n in range(3000)]
    assert all(record["tags"] == ["seen"] for record in records)


def test_an_import_that_gives_up_does_not_wait_for_its_pipe(db):
    with importing_from_a_pipe(db) as process:
        process.stdin.write(b"a,b\n" * 100 + b'{"id": ')
        assert process.wait(timeout=30) == 1
        assert b"none of the first 100" in process.stderr.read()


CORRECTIONS = f"""id,time,host,cpu,cpu_model,pod,release
{id_of(5)},,early,,,,
{id_of(0)},2026-03-09T10:00:00Z,,,,,
{id_of(1)},,node-9,3,Milan,,
{id_of(2)},,,,,pöd-2,
{id_of(3)},,,,,,2.0
{id_of(4)},,node-4,,,,
{id_of(5)},,late,,,,
{id_of(6)},,,,,pod-6,
"""


def corrected(db, *options):
    """What the corrections make of seven crashes in a cluster that was resolved in release 2.0."""
    load(db, [crash("first", time="2026-02-01T10:00:00Z")], *options)
    lab.run("triage", column(db, "SELECT id FROM clusters")[0], "resolved", "--release", "2.0", "--db", db)
    load(db, [crash(n, time="2026-03-01T10:00:00Z", host=f"node-{n}", labels={"pod": f"pod-{n}", "version": "1.0"})
              for n in range(7)])
    db.with_suffix(".csv").write_text(CORRECTIONS)
    summaries = [lab.rows("import", "metadata", db.with_suffix(".csv"), "--db", db)[0] for _ in range(2)]
    with contextlib.closing(sqlite3.connect(db)) as connection:
        days = connection.execute("SELECT day, crashes FROM cluster_day").fetchall()
    return summaries, exported(db), days, lab.sql(db, "SELECT * FROM clusters")


@pytest.mark.parametrize("condition, tagged", [("host = 'node-9'", 1), ("labels ->> 'pod' = 'pöd-2'", 2)])
def test_a_correction_is_the_same_whether_or_not_a_rule_tests_it(tmp_path, condition, tagged):
    summaries, records, days, clusters = quick = corrected(tmp_path / "quick.db")
    assert [(each["corrected"], each["unchanged"]) for each in summaries] == [(7, 1), (2, 6)]
    assert [record["host"] for record in records[1:]] == ["node-0", "node-9", "node-2", "node-3", "node-4", "late",
                                                          "node-6"]
    assert [count for _, count in days] == [1, 6, 1]
    assert (clusters[0]["state"], clusters[0]["last_release"]) == ("regressed", "2.0")

    folder = rules(tmp_path / "rules", {"tags/seen.rule": f"when: {condition}\nsummary: Seen.\n"})
    records[1 + tagged]["tags"] = ["seen"]
    assert corrected(tmp_path / "ruled.db", "--rules", folder) == quick
