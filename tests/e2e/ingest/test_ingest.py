"""Local files and folders: what is stored, where its facts come from, and what survives a fault."""

import contextlib
import json
import os
import pty
import random
import signal
import subprocess
import time
from pathlib import Path

import pytest

import lab
from packing import SECONDS, WHEN, analysis, column, compressed, eventually, ingest, put, variant

PLACE = "SELECT time, host, cpu, time_from, host_from FROM crashes"


def test_a_folder_is_stored_once_and_other_files_are_passed_over(small_core, crash_program, tmp_path, db):
    folder = tmp_path / "cores"
    for name, data in {"a/core.1": variant(small_core.data, 1), "b/c/é 2": variant(small_core.data, 2),
                       "copy": variant(small_core.data, 2), "notes.txt": "hello", "empty": "", "other.json": "{",
                       "binary": crash_program.read_bytes()}.items():
        put(folder / name, data)
    (folder / "loop").symlink_to(folder)
    (folder / "dangling").symlink_to("nowhere")
    os.mkfifo(folder / "pipe")
    assert ingest(db, folder) == {"added": 2, "unchanged": 1, "passed_over": 4}
    assert ingest(db, folder) == {"seen": 7}
    assert ingest(db, folder, "--again") == {"unchanged": 3, "passed_over": 4}
    assert column(db, "SELECT signature FROM crashes") == [small_core.record["signature"]] * 2
    assert str(folder / "a" / "core.1") in column(db, "SELECT source FROM crashes")


def test_a_damaged_core_is_a_failure_until_it_is_mended(small_core, tmp_path, db):
    put(tmp_path / "cores" / "good", variant(small_core.data, 1))
    damaged = put(tmp_path / "cores" / "damaged", small_core.data[:100])
    for attempts in (1, 2):
        done = lab.run("ingest", tmp_path / "cores", "--db", db, status=1)
        assert f"{damaged}: " in done.stderr and "1 failed" in done.stdout
        assert lab.sql(db, "SELECT source, transient, attempts FROM failures") == [
            {"source": str(damaged), "transient": 0, "attempts": attempts}]
    put(damaged, small_core.data)
    assert ingest(db, tmp_path / "cores") == {"added": 1, "seen": 1}
    assert not lab.sql(db, "SELECT * FROM failures")


def test_a_source_that_is_not_there_is_a_failure_until_it_is(small_core, tmp_path, db):
    assert ingest(db, tmp_path / "later", small_core.path, status=1) == {"added": 1, "failed": 1}
    assert column(db, "SELECT reason FROM failures") == ["No such file or directory"]
    (tmp_path / "later").mkdir()
    assert ingest(db, tmp_path / "later") == {}
    assert not lab.sql(db, "SELECT * FROM failures")


def test_each_origin_beats_those_below_it(small_core, tmp_path, db):
    def stored(*options):
        ingest(db, tmp_path / "cores", *options)
        (row,) = lab.sql(db, PLACE)
        return row["time"], row["time_from"], row["host"]

    name = f"core.crash.0.{'ab' * 16}.42.{SECONDS}000000"
    core = put(tmp_path / "cores" / "by-path" / "2026-03-03T10-00-00Z" / name, small_core.data)
    assert stored() == (WHEN, "file-name", None)
    with contextlib.suppress(OSError):  # not every file system has them
        os.setxattr(core, "user.coredump.timestamp", f"{SECONDS + 86400}000000".encode())
        os.setxattr(core, "user.coredump.hostname", b"by-xattr")
        assert stored() == ("2026-03-02T10:00:00Z", "xattr", "by-xattr")
    assert stored("--path-pattern", "{host}/{time}/*") == ("2026-03-03T10:00:00Z", "path-pattern", "by-path")
    put(core.with_name(f"{name}.json"), '{"time": "2026-03-04 10:00", "host": "by-sidecar"}')
    assert stored("--path-pattern", "{host}/{time}/*") == ("2026-03-04T10:00:00Z", "sidecar", "by-sidecar")
    assert stored("--host", "by-flag", "--time", "2026-03-05T10:00Z") == ("2026-03-05T10:00:00Z", "flag", "by-flag")
    assert stored() == ("2026-03-05T10:00:00Z", "flag", "by-flag")


def test_the_time_of_the_file_is_the_last_resort(small_core, tmp_path):
    core = put(tmp_path / "core", small_core.data)
    os.utime(core, (SECONDS, SECONDS))
    record = lab.analyze(core)
    assert (record["time"] == WHEN) == (record["time_from"] == "file-time") and record["time_from"]
    assert record["host"] is None


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_sidecar_gives_every_fact_however_it_was_saved(small_core, tmp_path, encoding):
    facts = {"Host": "nœud-7", "time": SECONDS, "cpu": "17", "cpu_model": "EPYC", "comment": ["ignored"],
             "labels": {"region": "eu", "rack": 4, "canary": True, "none": None}}
    put(tmp_path / "core.json", json.dumps(facts, indent=1, ensure_ascii=False).replace("\n", "\r\n").encode(encoding))
    record = lab.analyze(put(tmp_path / "core.zst", compressed("zstd", small_core.data)), "--label", "region=us")
    assert [record[key] for key in ("host", "time", "cpu", "cpu_model")] == ["nœud-7", WHEN, 17, "EPYC"]
    assert record["labels"] == {"region": "us", "rack": "4", "canary": "true"}


@pytest.mark.parametrize("text, reason", [
    ('{"host": "a",', "not JSON: line 1"), ("[]", "must be a JSON object"), ('{"time": "01/02/2026"}', "day/month"),
    ('{"cpu": -1}', "logical CPU"), ('{"labels": 3}', "must be an object"),
    (" " * 2**20 + "{}", "limit")], ids=range(6))
def test_a_faulty_sidecar_is_named_and_its_crash_is_kept(small_core, tmp_path, db, text, reason):
    sidecar = put(tmp_path / "core.json", text)
    assert ingest(db, put(tmp_path / "core", small_core.data), status=1) == {"added": 1, "failed": 1}
    (failure,) = lab.sql(db, "SELECT source, reason FROM failures")
    assert failure["source"] == str(sidecar) and reason in failure["reason"]


def test_a_fuller_copy_improves_the_row_and_a_shorter_one_does_not(large_core, tmp_path, db):
    lab.needs_kernel_cores()
    short = put(tmp_path / "short", large_core.data[:2 << 20])
    assert ingest(db, short) == {"added": 1}
    assert column(db, "SELECT tag FROM tags") == ["truncated"]
    assert ingest(db, large_core.path) == {"improved": 1}
    assert ingest(db, short, "--again") == {"unchanged": 1}
    assert column(db, "SELECT signature, source FROM crashes") == [large_core.record["signature"], str(large_core.path)]


def test_analyze_keeps_the_order_of_its_arguments_and_makes_no_database(small_core, large_core, tmp_path):
    slow = put(tmp_path / "slow", compressed("gzip", large_core.data, "-1"))
    cores = [slow, *(put(tmp_path / str(n), variant(small_core.data, n)) for n in range(12, 0, -1))]
    assert [each["source"] for each in lab.rows("analyze", *cores, "--jobs", 3, cwd=tmp_path)] == list(map(str, cores))
    assert not list(tmp_path.glob("*.db"))


def test_analyze_fails_on_what_is_no_core_and_goes_on(small_core, crash_program, tmp_path):
    done = lab.run("analyze", put(tmp_path / "text", "hello"), crash_program, tmp_path / "gone", small_core.path,
                   "--json", status=1)
    assert json.loads(done.stdout)["id"] == small_core.record["id"]
    for words in ("text: not a core dump", "crash: a binary, not a core", "gone: No such file"):
        assert words in done.stderr


def test_analyze_takes_rules_of_the_users_own(small_core, tmp_path):
    put(tmp_path / "labels" / "ours.rule", "priority: 0\nwhen: host = 'canary'\nsummary: ours\n")
    assert lab.analyze(small_core.path, "--rules", tmp_path, "--host", "canary")["label"] == "ours"


def test_standard_input_is_spooled_under_a_quota(small_core, tmp_path):
    for data in (small_core.data, compressed("zstd", small_core.data)):
        done = lab.run("analyze", "-", "--json", input=data, text=False, env={"TMPDIR": tmp_path})
        assert analysis(json.loads(done.stdout)) == analysis(small_core.record)
    done = lab.run("analyze", "-", "--spool-limit", "10K", input=small_core.data, text=False, status=1)
    assert b"stdin: too large to spool; raise --spool-limit" in done.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("words", [
    "--jobs 0", "--time soon", "--cpu x", "--label novalue", "--label =x", "--path-pattern {host", "--path-pattern *",
    "--max-bytes lots", "--max-bytes 0", "--interval 5s", "--watch --dry-run", "--watch -", "--symbols /nowhere",
    "--symbols s3://symbols/all", "--since never", "--memory-limit 1", "--time-limit 0"])
def test_wrong_usage_is_refused_before_anything_is_done(tmp_path, db, words):
    assert words.split()[0] in lab.run("ingest", tmp_path, *words.split(), "--db", db, status=2).stderr
    assert not db.exists()


def test_the_bar_is_drawn_only_on_a_terminal(small_core, db):
    assert "\r" not in lab.run("ingest", small_core.path, "--db", db, text=False).stderr.decode()
    ours, theirs = pty.openpty()
    subprocess.run(lab.command("ingest", small_core.path, "--again", "--db", db), stdout=theirs, stderr=theirs,
                   env=lab.environment(), check=True)
    os.close(theirs)
    shown = lab.read_terminal(ours)
    assert "\r[" in shown and "/1" in shown and "\r\x1b[K0 added, 1 unchanged" in shown


@pytest.fixture
def held(mock, large_core):
    """The URL of a core that its worker waits for in mid-stream, for as long as `mock.fault` is set."""
    mock.objects["core.zst"] = compressed("zstd", large_core.data, "-1")
    mock.fault = lambda handler: handler.headers["Range"].endswith("-") and handler.stall()
    return f"{mock.url}/core.zst"


def streams(mock):
    return sum(request.headers["Range"].endswith("-") for request in mock.requests)


def test_a_worker_has_no_credentials_and_dies_with_its_parent(mock, held, background, db):
    parent = background("ingest", held, "--db", db, env={"AWS_SECRET_ACCESS_KEY": "hush", "DEBUGINFOD_URLS": mock.url})
    eventually(lambda: streams(mock))
    (worker,) = parent.workers()
    status = Path(f"/proc/{worker}/status")
    assert not {b"AWS_", b"DEBU"} & {each[:4] for each in status.with_name("environ").read_bytes().split(b"\0")}
    assert "Seccomp:\t2" in status.read_text()
    os.kill(worker, signal.SIGSTOP)
    parent.kill()

    def gone():
        try:
            return "State:\tZ" in status.read_text()
        except OSError:
            return True
    eventually(gone)


@pytest.mark.parametrize("deaths, status", [(1, 0), (2, 0), (3, 1)])
def test_a_core_that_keeps_killing_its_worker_fails_alone(small_core, mock, held, background, db, deaths, status):
    stall = mock.fault
    mock.fault = lambda handler: streams(mock) <= deaths and stall(handler)
    parent = background("ingest", held, small_core.path, "--jobs", 1, "--db", db)
    for death in range(deaths):
        eventually(lambda: streams(mock) > death)
        os.kill(*parent.workers(), signal.SIGKILL)
    assert parent.wait(60) == status
    assert column(db, "SELECT count(*) FROM crashes") == [2 - status]
    assert column(db, "SELECT reason FROM failures") == ["the analyzer died on it (Killed)"] * status
    assert len(column(db, "SELECT crash_id FROM problems WHERE problem LIKE 'read without debug%'")) == (deaths == 2)


def test_a_worker_that_hangs_is_replaced(small_core, tmp_path, background, db):
    put(tmp_path / "cores" / "first", small_core.data)
    parent = background("ingest", tmp_path / "cores", "--watch", "--interval", "0.05", "--time-limit", 2, "--db", db)
    eventually(lambda: "1 added" in parent.log.read_text())
    (worker,) = parent.workers()
    os.kill(worker, signal.SIGSTOP)
    put(tmp_path / "cores" / "second", variant(small_core.data, 2))
    eventually(lambda: parent.log.read_text().count("1 added") == 2)
    assert worker not in parent.workers()


def test_a_core_that_outlasts_two_workers_is_a_failure(large_core, tmp_path, background, db):
    endless = compressed("zstd", large_core.data, "-1") + compressed("zstd", bytes(64 << 20)) * 4000
    parent = background("ingest", put(tmp_path / "core.zst", endless), "--time-limit", 1, "--db", db)

    def stop_every_worker():
        for worker in parent.workers():
            with contextlib.suppress(ProcessLookupError):
                os.kill(worker, signal.SIGSTOP)
        return parent.poll() is not None

    eventually(stop_every_worker)
    assert parent.returncode == 1 and "--time-limit" in column(db, "SELECT reason FROM failures")[0]


@pytest.mark.plain_only
def test_a_core_that_needs_more_than_the_memory_limit_is_a_failure(small_core, tmp_path, db):
    wide = put(tmp_path / "wide", compressed("zstd", small_core.data + bytes(80 << 20), "--long=27", "-1"))
    assert ingest(db, wide, small_core.path, "--memory-limit", "64M", status=1) == {"added": 1, "failed": 1}
    assert "--memory-limit" in column(db, "SELECT reason FROM failures")[0]


@pytest.fixture(scope="module")
def population(small_core, tmp_path_factory):
    folder = tmp_path_factory.mktemp("population")
    for number in range(200):
        put(folder / f"core.{number}", variant(small_core.data, number))
    return folder


def assert_whole(db, crashes=200):
    assert column(db, "SELECT count(*) FROM crashes UNION ALL SELECT count(*) FROM frames WHERE function = 'main' "
                  "UNION ALL SELECT sum(crashes) FROM clusters UNION ALL SELECT count(*) FROM specimens "
                  "UNION ALL SELECT count(*) FROM failures") == [crashes] * 3 + [50, 0]


def test_kills_at_any_moment_lose_and_duplicate_nothing(population, background, db):
    draw = random.Random(4)
    for _ in range(10):
        process = background("ingest", population, "--db", db)
        time.sleep(draw.uniform(0, 0.25))
        process.kill()
        process.wait()
    ingest(db, population)
    assert_whole(db)


def test_two_runs_at_once_store_each_crash_once(population, background, db):
    runs = [background("ingest", population, "--jobs", 1, "--db", db) for _ in range(2)]
    assert [run.wait(120) for run in runs] == [0, 0]
    assert_whole(db)


@pytest.mark.parametrize("kib", [64, 400, 700])
def test_a_full_disk_is_reported_and_loses_nothing(population, unshare, tmp_path, db, kib):
    script = """mount -t tmpfs -o size=$1k disk "$0"; shift
        "$@" --db "$0/test.db" && exit 9
        mount -o remount,size=64m "$0"
        "$@" --db "$0/test.db" && cp "$0"/test.db* "$0/.." """
    (tmp_path / "disk").mkdir()
    done = subprocess.run([*unshare, "--mount", "sh", "-ec", script, tmp_path / "disk", str(kib),
                           *lab.command("ingest", population)], env=lab.environment(), capture_output=True, text=True)
    assert done.returncode == 0 and "disk" in done.stderr.replace(str(tmp_path / "disk"), ""), done.stderr
    assert_whole(db)


def test_a_quota_of_specimens_that_fills_while_a_worker_waits_for_bytes_spoils_no_core(small_core, mock, db):
    mock.ranges = False
    mock.objects = {f"core.{number}": variant(small_core.data, number) for number in range(80)}
    assert ingest(db, *(f"{mock.url}/{key}" for key in mock.objects), "--jobs", 1)["added"] == 80
    assert column(db, "SELECT crashes FROM clusters UNION ALL SELECT count(*) FROM specimens") == [80, 50]
