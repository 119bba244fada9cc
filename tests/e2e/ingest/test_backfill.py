"""Back-filling: facts from paths, dry runs, the bounds of a run, and `import metadata`."""

import pytest

import lab
from mock_server import BUCKET
from packing import WHEN, column, compressed, ingest, put, tar, variant

PATTERN = ("--path-pattern", "{region}/{host}/{pod}/{time}/*")
S3 = f"s3://{BUCKET}/"


@pytest.fixture
def year(small_core, mock):
    """A compressed core for each of five days, listed in another order than their times, and a plain one."""
    for day in range(1, 6):
        mock.objects[f"old/eu/node-{day * 2 % 5}/web-{day}/2026-03-0{day}T10:00:00Z/core.zst"] = compressed(
            "zstd", variant(small_core.data, day))
    mock.objects |= {"old/us/node-9/db/20260201-100000/core": small_core.data, "old/README": b"text"}
    return mock


def days(db):
    return column(db, "SELECT substr(time, 6, 5) FROM crashes ORDER BY time DESC")


def test_a_dry_run_shows_the_facts_and_the_bytes_newest_first_and_stores_nothing(year, db):
    rows = lab.rows("ingest", S3, *PATTERN, "--dry-run", "--db", db, env=year.s3)
    assert [(row["host"], row["form"]) for row in rows] == [
        *((f"node-{day * 2 % 5}", "zstd") for day in range(5, 0, -1)), ("node-9", "core")]
    assert (rows[4]["time"], rows[4]["labels"]) == (WHEN, {"region": "eu", "pod": "web-1"})
    assert [row["streamed_bytes"] for row in rows] == [
        len(year.objects[row["source"].removeprefix(S3)]) for row in rows[:5]] + [0]
    assert not db.exists() and all(len(year.reads_of(key)) == 1 for key in year.objects)

    ingest(db, S3, *PATTERN, "--since", "2026-03-05", env=year.s3)
    shown = lab.run("ingest", S3, *PATTERN, "--dry-run", "--db", db, env=year.s3).stdout
    assert "pod=web-4 region=eu" in shown and "web-5" not in shown and "5 inputs" in shown


def test_since_reads_nothing_older_and_a_wider_run_goes_on_from_there(year, db):
    assert ingest(db, S3, *PATTERN, "--since", "2026-03-04", env=year.s3) == {"added": 2, "too_old": 5}
    assert days(db) == ["03-05", "03-04"] and len({request.key for request in year.requests if request.key}) == 2
    assert ingest(db, S3, *PATTERN, env=year.s3) == {"added": 4, "seen": 2, "passed_over": 1}


def test_since_goes_by_a_sidecars_time_too(small_core, tmp_path, db):
    core = put(tmp_path / "core", small_core.data)
    put(tmp_path / "core.json", '{"time": "2020-03-01T10:00:00Z"}')
    assert ingest(db, core, "--since", "2020-03-02") == {"too_old": 1}
    assert ingest(db, core, "--since", "2020-03-03") == {"seen": 1}
    assert ingest(db, core, "--since", "2020-03-01") == {"added": 1}


def test_max_bytes_takes_the_newest_and_the_next_run_takes_the_next(year, db):
    most = 2 * max(len(data) for key, data in year.objects.items() if key.endswith(".zst")) + 100
    for expected in (["03-05", "03-04"], ["03-05", "03-04", "03-03", "03-02"]):
        assert ingest(db, S3, *PATTERN, "--max-bytes", most, env=year.s3)["left"]
        assert days(db) == expected


@pytest.mark.parametrize("pattern, path, facts", [
    ("{year}/{month}/{day}/{hour}/{host}.core", "2026/03/01/10/a.b.core", {"time": WHEN, "host": "a.b"}),
    ("dt={date}/{host}-{time}", "dt=2026-03-01/node-7-100000", {"time": WHEN, "host": "node-7"}),
    ("hosts/{host}/**/cpu{cpu}.*", "hosts/h/a/b/cpu7.core", {"host": "h", "cpu": 7}),
    ("{host}/{time}/*", "h/not-a-time/core", {"host": None}),
])
def test_a_pattern_reads_the_end_of_a_path(small_core, tmp_path, pattern, path, facts):
    record = lab.analyze(put(tmp_path / path, small_core.data),
                         "--path-pattern", "other/{rack}", "--path-pattern", pattern)
    assert {key: record[key] for key in facts} == facts and not record["labels"]


def test_paths_that_no_pattern_fits_are_counted(small_core, db):
    done = lab.run("ingest", small_core.path, "--path-pattern", "x/{host}", "--db", db)
    assert "no --path-pattern fits 1 path" in done.stderr


def test_a_pattern_corrects_crashes_that_were_stored_without_it(year, db):
    ingest(db, S3, env=year.s3)
    year.objects = {}
    assert lab.rows("import", "metadata", *PATTERN, "--db", db) == [{"corrected": 6, "unchanged": 0, "unmatched": 0}]
    assert days(db) == ["03-05", "03-04", "03-03", "03-02", "03-01", "02-01"]
    assert column(db, "SELECT count(*) FROM daily_counts UNION ALL SELECT hosts FROM clusters") == [6, 6]


def test_a_table_corrects_crashes_by_id_or_source_and_a_later_ingest_leaves_that(small_core, tmp_path, db):
    artifact = put(tmp_path / "job.tar", tar({"a": variant(small_core.data, 1), "b": variant(small_core.data, 2)}))
    put(tmp_path / "job.tar.json", '{"host": "wrong"}')
    ingest(db, artifact, small_core.path)
    table = put(tmp_path / "table.csv", f"\ufeffID;Source;Host;Time;Rack\r\n{small_core.record['id'][:12]};;a;"
                f"2026-03-01 11:00+01:00;r1\r\n;{artifact};b;;\r\nffff0000;;c;;\r\n")
    done = lab.run("import", "metadata", table, "--db", db, status=1)
    assert "nothing was changed" in done.stderr and "table.csv:4: no stored crash is 'ffff0000'" in done.stderr
    assert column(db, "SELECT host FROM crashes ORDER BY host") == [None, "wrong", "wrong"]
    put(table, table.read_bytes().replace(b"ffff0000;;c;;", b""))
    assert lab.run("import", "metadata", table, "--db", db).stdout == "3 corrected; these columns became labels: rack\n"
    ingest(db, artifact, small_core.path, "--again")
    assert column(db, "SELECT host FROM crashes ORDER BY host") == ["a", "b", "b"]
    assert column(db, "SELECT time, key, value FROM crashes JOIN labels ON crash_id = id") == [WHEN, "rack", "r1"]


def test_an_edited_export_corrects_only_where_and_when(small_core, tmp_path, db):
    ingest(db, small_core.path)
    (record,) = lab.rows("export", "--db", db)
    edited = lab.write_lines(tmp_path / "edited", [record | {"host": "a", "labels": {"rack": "r1"}, "program": "x"}])
    lab.run("import", "metadata", edited, "--db", db)
    assert column(db, "SELECT host, program, key FROM crashes, labels") == ["a", "crash", "rack"]


def test_a_bad_value_is_named_with_its_line_and_nothing_changes(small_core, tmp_path, db):
    ingest(db, small_core.path)
    crash = small_core.record["id"]
    table = put(tmp_path / "table.csv", f"id,host,time\n{crash},a,\n{crash},b,01/02/2026\n")
    done = lab.run("import", "metadata", table, "--db", db, status=1)
    assert "table.csv:3: time: '01/02/2026' could be" in done.stderr
    assert column(db, "SELECT host FROM crashes") == [None]
