import contextlib
import json
import resource
import signal
import sqlite3
import subprocess

import pytest

import lab
from records import column, crash, exported, frame, id_of, load

DWARF, MISSING = ([{"name": "server", "symbols": symbols}] for symbols in ("dwarf", "missing"))
NAMED = crash(0, modules=DWARF, core_size=900, analyzer=1, source="whole")
NAMELESS = crash(0, frame(None), modules=MISSING, core_size=900, analyzer=1, source="whole")


def cut(size):
    return crash(0, "parse", modules=DWARF, core_size=size, analyzer=1, source=f"cut{size}",
                 features={"truncated": True})


def import_text(db, text, status=0):
    path = db.with_suffix(".in")
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return lab.run("import", "crashes", path, "--db", db, status=status)


def test_importing_again_adds_no_row(db):
    assert load(db, [crash(0), crash(1), crash(0)]) == {"added": 2, "improved": 0, "unchanged": 1, "refused": 0}
    assert load(db, exported(db)) == {"added": 0, "improved": 0, "unchanged": 2, "refused": 0}


@pytest.mark.parametrize("worse, better", [
    (NAMELESS, NAMED),
    (cut(100), NAMED),
    (cut(100), cut(200)),
    (NAMED, NAMED | {"analyzer": 2, "instruction": "ret"}),
    (NAMELESS | {"analyzer": 2}, NAMED),
    (NAMED | {"time": "2026-02-02T00:00:00Z", "time_from": "file-time"},
     NAMED | {"time": "2026-01-01T00:00:00Z", "time_from": "sidecar", "host": "h", "labels": {"region": "east"}}),
])
def test_a_better_copy_improves_a_crash_and_a_worse_one_never_degrades_it(tmp_path, worse, better):
    alone, improved = tmp_path / "alone.db", tmp_path / "improved.db"
    load(alone, [better])
    expected = exported(alone)
    assert load(improved, [worse, better, worse]) == {"added": 1, "improved": 1, "unchanged": 1, "refused": 0}
    assert exported(improved) == expected
    for view in "daily_counts", "clusters":
        assert lab.sql(improved, f"SELECT * FROM {view}") == lab.sql(alone, f"SELECT * FROM {view}")


def test_the_best_of_each_copy_is_kept(db):
    load(db, [NAMELESS | {"host": "h1", "host_from": "sidecar", "labels": {"region": "east", "pod": "a"}},
              NAMED | {"host": "guess", "host_from": "file-name", "cpu": 3, "labels": {"region": "?", "ring": "0"}}])
    (record,) = exported(db)
    assert (record["symbol"], record["host"], record["cpu"]) == ("parse", "h1", 3)
    assert record["labels"] == {"region": "east", "pod": "a", "ring": "0"}


def test_a_corrected_sidecar_wins_and_a_later_file_time_does_not(db):
    load(db, [crash(0, host=host, host_from="sidecar", time=time, time_from="file-time")
              for host, time in (("typo", "2026-01-01"), ("right", "2026-02-02"))])
    assert lab.sql(db, "SELECT host, time FROM crashes") == [{"host": "right", "time": "2026-01-01T00:00:00Z"}]


def test_export_then_import_is_lossless(db, tmp_path, core_of):
    cores = [core_of("null_deref"), core_of("null_return_slot"), core_of("failed_assert")]
    records = lab.rows("analyze", *cores)
    load(db, records)
    assert exported(db) == records
    text = lab.run("export", "--db", db).stdout
    lab.run("import", "crashes", "-", "--db", tmp_path / "copy.db", input=text)
    assert lab.run("export", "--db", tmp_path / "copy.db").stdout == text
    assert lab.sql(tmp_path / "copy.db", "SELECT * FROM clusters") == lab.sql(db, "SELECT * FROM clusters")


def test_export_takes_a_condition(db):
    load(db, [crash(n, cpu=n) for n in range(4)])
    assert [record["cpu"] for record in lab.rows("export", "--where", "cpu % 2 -- odd", "--db", db)] == [1, 3]
    assert "one SQL expression" in lab.run("export", "--where", "1 UNION SELECT 9", "--db", db, status=1).stderr


def test_records_are_read_as_tools_write_them(tmp_path):
    records = [crash(0, message='a "}{" \\ é\n{'), crash(1)]
    lines = [json.dumps(record, ensure_ascii=False) for record in records]
    forms = ["\ufeff" + "\r\n\r\n".join(lines), "".join(lines), "\r".join(lines), json.dumps(records),
             json.dumps(records, indent=2), "\n".join(json.dumps(record, indent=2) for record in records)]
    for number, text in enumerate(forms):
        import_text(tmp_path / f"{number}.db", text)
        assert [record["message"] for record in exported(tmp_path / f"{number}.db")] == [records[0]["message"], None]


def test_a_bad_record_is_named_by_its_line_and_the_rest_are_stored(db):
    good = [json.dumps(crash(n)) for n in range(3)]
    lines = [good[0], good[1][:20], '{"id": "a", "frames": [{}', good[1], "warning: noise", '{"id": "b", "cpu": "x"}',
             "{}", '{"id": "c", "format": 2}', '{"id": "d", "message": "' + "x" * (17 << 20) + '"}', good[2]]
    messages = import_text(db, "\n".join(lines), status=1).stderr.splitlines()
    causes = {2: "not valid JSON", 3: "not valid JSON", 5: "expected a JSON object", 6: "cpu: must be", 7: "id:",
              8: "format", 9: "longer than the limit"}
    assert len(messages) == len(causes)
    for message, (line, cause) in zip(messages, causes.items()):
        assert f".in:{line}: {cause}" in message
    assert column(db, "SELECT id FROM crashes ORDER BY number") == [id_of(n) for n in range(3)]


def test_a_long_file_keeps_its_order_and_its_line_numbers(db):
    lines = [json.dumps(crash(n)) if n != 700 else "{}" for n in range(1024)]
    assert ".in:701: id:" in import_text(db, "\n".join(lines), status=1).stderr
    assert column(db, "SELECT id FROM crashes ORDER BY number") == [id_of(n) for n in range(1024) if n != 700]


@pytest.mark.parametrize("content, cause", [
    ("{}".encode("utf-16"), "UTF-16"), (b"\x1f\x8b\x08", "compressed"), (b"a,b\n" * 9999, "none of the first 100"),
], ids=["utf-16", "gzip", "csv"])
def test_a_file_of_another_kind_is_refused_quickly(db, content, cause):
    assert cause in import_text(db, content, status=1).stderr.splitlines()[-1]


def test_a_foreign_or_newer_file_is_refused_untouched(db, tmp_path):
    load(db, [crash(0)])
    with contextlib.closing(sqlite3.connect(db)) as newer:
        newer.execute("PRAGMA user_version = 99")
    with contextlib.closing(sqlite3.connect(tmp_path / "foreign.db")) as foreign:
        foreign.execute("CREATE TABLE notes (text)")
    (tmp_path / "text.db").write_text("Not a database, but precious.\n" * 100)
    for name, cause in (db.name, "newer epicore"), ("foreign.db", "another program"), ("text.db", "not a database"):
        before = {path: path.read_bytes() for path in tmp_path.iterdir()}
        assert cause in lab.run("import", "crashes", "/dev/null", "--db", tmp_path / name, status=1).stderr
        assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize("words", [("sql", "SELECT 1"), ("export",), ("reclassify",), ("show", "x")])
def test_reading_commands_make_no_database(db, words):
    assert "no such database" in lab.run(*words, "--db", db, status=1).stderr
    assert not db.exists()


def test_writers_that_start_together_lose_and_duplicate_nothing(db, tmp_path):
    files = [lab.write_lines(tmp_path / f"{n}.jsonl", [crash(i, f"f{i % 7}") for i in range(100 * n, 100 * n + 200)])
             for n in range(4)]
    writers = [subprocess.Popen(lab.command("import", "crashes", file, "--db", db), env=lab.environment())
               for file in files]
    assert [writer.wait() for writer in writers] == [0] * 4
    assert lab.sql(db, "SELECT count(*) AS clusters, sum(crashes) AS n FROM clusters") == [{"clusters": 7, "n": 500}]


def test_a_failed_write_loses_nothing_that_was_stored(db):
    def small_disk():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (400_000,) * 2)

    load(db, [crash("first")])
    records = [crash(n, message="x" * 4000) for n in range(300)]
    path = lab.write_lines(db.with_suffix(".in"), records)
    done = lab.run("import", "crashes", path, "--db", db, status=1, preexec_fn=small_disk, restore_signals=False)
    assert str(db) in done.stderr
    assert column(db, "PRAGMA integrity_check") == ["ok"]
    load(db, records)
    assert column(db, "SELECT sum(crashes) FROM clusters") == [301]
