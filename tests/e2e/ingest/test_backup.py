"""`backup`, and restoring what it wrote."""

import itertools
import resource
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import lab
import records
from packing import eventually, variant
from service import Service


def test_a_copy_taken_under_load_restores_crashes_decisions_specimens_and_binaries(tmp_path, orphan_core):
    live, copy, build = tmp_path / "live", tmp_path / "backups" / "copy.db", orphan_core.record["build_id"]
    live.mkdir()
    acknowledged, enough = [], threading.Event()

    def keep_uploading():
        for batch in itertools.takewhile(lambda _: not enough.is_set(), itertools.count()):
            running.api("POST", "/records", [records.crash((batch, n), source=f"batch-{batch}") for n in range(20)])
            acknowledged.append(batch)

    with Service(live / "db") as running, ThreadPoolExecutor() as pool:
        running.api("PUT", "/symbols", orphan_core.binary)
        (crash,) = running.api("PUT", "/cores", orphan_core.data)["crashes"]
        running.api("PATCH", f"/clusters/{crash['cluster_id']}", {"state": "resolved", "note": "kept"})
        specimen = running.request("GET", f"/api/v1/crashes/{crash['id']}/specimen").body
        uploader = pool.submit(keep_uploading)
        try:
            before = eventually(lambda: len(acknowledged) >= 5 and len(acknowledged))
            (summary,) = lab.rows("backup", copy, "--db", running.db)
        finally:
            enough.set()
        uploader.result()
    shutil.rmtree(live)
    assert sorted(path.name for path in copy.parent.iterdir()) == ["copy.db", "copy.db.symbols"]
    assert summary["symbol_files"] == 1 and copy.stat().st_mode & 0o077 == 0

    live.mkdir()
    shutil.copy(copy, live / "db")
    shutil.copytree(f"{copy}.symbols", live / "db.symbols")
    with Service(live / "db") as restored:
        assert restored.sql("PRAGMA integrity_check") == [["ok"]]
        sizes = restored.sql("SELECT count(*) FROM crashes WHERE source LIKE 'batch-%' GROUP BY source")
        assert len(sizes) >= before and sizes == [[20]] * len(sizes)
        assert restored.sql("SELECT sum(crashes) FROM daily_counts") == [[summary["crashes"]]]
        assert summary["crashes"] == 20 * len(sizes) + 1
        assert restored.get(f"/clusters/{crash['cluster_id']}")["note"] == "kept"
        assert restored.request("GET", f"/api/v1/crashes/{crash['id']}/specimen").body == specimen
        assert restored.request("GET", f"/buildid/{build}/debuginfo").body == orphan_core.binary
        (later,) = restored.api("PUT", "/cores", variant(orphan_core.data, 1))["crashes"]
        assert later["cluster_id"] == crash["cluster_id"]


def test_binaries_are_copied_to_another_file_system_once(tmp_path, db, unshare):
    records.load(db, [records.crash(1)])
    folder, other = Path(f"{db}.symbols") / "abcd", tmp_path / "other"
    folder.mkdir(parents=True)
    other.mkdir()
    (folder / "executable").write_bytes(b"code" * 100000)
    (folder / "debuginfo").hardlink_to(folder / "executable")
    script = f"""mount -t tmpfs none {other} && "$@" >/dev/null && "$@" --replace >/dev/null &&
                 cmp {folder}/debuginfo {other}/db.symbols/abcd/debuginfo && stat -c %h {other}/db.symbols/abcd/*"""
    words = lab.command("backup", other / "db", "--db", db)
    assert lab.shell(*unshare, "--mount", "sh", "-c", script, "sh", *words, env=lab.environment()).split() == ["2", "2"]


def test_nothing_is_overwritten_by_accident_or_by_a_copy_that_fails(tmp_path, db):
    records.load(db, [records.crash(1)])
    copy = tmp_path / "backups" / "copy.db"
    assert "1 crash" in lab.run("backup", copy, "--db", db).stdout
    records.load(db, [records.crash(2)])
    for words, cause in [([copy], "--replace"), ([db, "--replace"], "itself"),
                         ([copy.parent, "--replace"], "not a file")]:
        assert cause in lab.run("backup", *words, "--db", db, status=1).stderr
    with Service(copy):
        assert "in use" in lab.run("backup", copy, "--replace", "--db", db, status=1).stderr
    present = set(copy.parent.iterdir())
    lab.run("backup", copy, "--replace", "--db", db, status=1,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (65536, 65536)))
    assert set(copy.parent.iterdir()) == present and records.column(copy, "SELECT count(*) FROM crashes") == [1]
    lab.run("backup", copy, "--replace", "--db", db)
    assert records.exported(copy) == records.exported(db)
