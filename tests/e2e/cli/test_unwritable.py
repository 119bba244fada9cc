"""Commands on a full disk, under a limit on file size, and on a database that they can only read."""

import contextlib
import ctypes
import os
import resource
import shutil
import sqlite3

import pytest

import lab
from commands import USE_OF
from full_disk import disk  # noqa: F401
from records import ago, crash, load, rules

WRITERS = {
    "ingest": "", "reanalyze": "", "reclassify": "--rules rules", "triage": "", "mark": "", "import crashes": "",
    "import hosts": "", "import metadata": "", "import profile": "", "import samples": "", "backup": "--replace",
    "prune": "--specimens 1s", "delete": "", "report": "", "agent": "", "clusters": "",
}
READERS = ["clusters", "hosts", "digest", "show", "study", "sql", "export"]
FACTS = """SELECT id, label, host FROM crashes UNION ALL SELECT id, state, crashes FROM clusters
           UNION ALL SELECT crash_id, 0, 0 FROM specimens UNION ALL SELECT host, 0, 0 FROM inventory
           UNION SELECT host, 1, 1 FROM marks ORDER BY 1, 2, 3"""


def facts(db):
    with contextlib.closing(sqlite3.connect(db)) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        return connection.execute(FACTS).fetchall()


def write_counts():
    """To fail every write takes minutes, so that is left to EPICORE_EVERY_WRITE=1."""
    writes = 0
    while True:
        yield writes
        writes += 1 if os.environ.get("EPICORE_EVERY_WRITE") else 3 + writes // 2


def remove(db):
    for suffix in "", "-wal", "-shm":
        db.with_name(db.name + suffix).unlink(missing_ok=True)


@pytest.mark.plain_only
@pytest.mark.parametrize("name", WRITERS)
def test_each_write_may_fail_and_the_command_then_runs_again(desk, disk, name):  # noqa: F811
    remove(desk.db)
    load(desk.db, [crash(n, host=f"web-{n}", time=ago(hours=2)) for n in range(3)])
    if name in ("reanalyze", "prune"):
        desk.run("ingest", "core", "--time", "1d")
    rules(desk.folder / "rules", {"labels/mine.rule": "summary: Mine.\npriority: 1000\nwhen: signal = 'SIGSEGV'\n"})
    use, start = USE_OF[name], desk.db.read_bytes()
    before = facts(desk.db)
    desk.use(use, WRITERS[name])
    after = facts(desk.db)
    for writes in write_counts():
        remove(desk.db)
        desk.db.write_bytes(start)
        disk.fill_after(writes)
        done = desk.use(use, WRITERS[name], env=disk.env, status=None)
        if not disk.free():
            break
        assert done.returncode in (0, 1) and not list(desk.folder.rglob("*.part*"))
        assert facts(desk.db) in (before, after)
        if done.returncode:
            assert name != "clusters"
            assert "No space left" in done.stderr or "disk is full" in done.stderr, (writes, done.stderr)
            desk.use(use, WRITERS[name])
        assert facts(desk.db) == after, writes
    assert writes > 4 and done.returncode == 0


def heed_permissions():
    """Root does too, once it cannot regain CAP_DAC_OVERRIDE."""
    drop_from_bounding_set, dac_override = 24, 1
    ctypes.CDLL(None).prctl(drop_from_bounding_set, dac_override, 0, 0, 0)


def within(size):
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


@pytest.mark.parametrize("size", [0, 40000])
def test_under_a_limit_on_file_size_readers_answer_and_writers_name_it(desk, size):
    for name in READERS:
        assert desk.use(USE_OF[name], preexec_fn=within(size)).stdout
    for name in "ingest", "backup":
        assert "File too large" in desk.use(USE_OF[name], preexec_fn=within(size), status=1).stderr


def test_output_past_a_limit_on_file_size_is_an_error_that_leaves_no_part(desk):
    assert "File too large" in desk.use(USE_OF["report"], preexec_fn=within(2000), status=1).stderr
    assert os.listdir(desk.folder / "report") == []
    done = lab.shell("sh", "-c", 'ulimit -f 64; "$@" 2>&1 >out; echo $?', "sh", *lab.command("export"), cwd=desk.folder)
    assert done == "epicore: cannot write the output: File too large\n1\n"


def test_the_command_of_run_still_dies_of_a_limit_on_file_size(desk):
    desk.run("run", "--", "sh", "-c", "ulimit -f 0; echo >out", status=128 + 25)


@pytest.mark.parametrize("closed", ["file", "folder"])
def test_a_database_that_can_only_be_read_answers_and_is_left_as_it_is(desk, closed):
    expected = lab.rows("clusters", "--db", shutil.copy(desk.db, desk.folder / "twin.db"))
    files, whole = desk.files(), desk.db.read_bytes()
    (desk.db if closed == "file" else desk.folder).chmod(0o500)
    try:
        for name in READERS:
            assert desk.use(USE_OF[name], preexec_fn=heed_permissions).stdout
        assert lab.rows("clusters", "--db", desk.db, preexec_fn=heed_permissions) == expected
        said = desk.use(USE_OF["triage"], preexec_fn=heed_permissions, status=1).stderr
        assert ("Permission denied" if closed == "file" else "folder must be writable") in said
    finally:
        desk.folder.chmod(0o700)
    assert (desk.files(), desk.db.read_bytes()) == (files, whole)
