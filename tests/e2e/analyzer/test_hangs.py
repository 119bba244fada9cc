"""Deadlocks and stuck threads are named after the threads that cause them."""

import re

import pytest

import lab

SIGNATURES = {
    "transfer": "deadlock: transfer_in | transfer_out",
    "ring": "deadlock: ring_one | ring_three | ring_two",
    "reenter": "deadlock: reenter_inner",
    "table": "deadlock: table_read | table_write",
    "write": "deadlock: write_ahead | write_behind",
    "gate": "deadlock: gate_ahead | gate_behind",
    "gate_passed": "external-signal: gate_behind",
    "print": "deadlock: print_first | print_second",
    "pay": "deadlock: pay",
    "shutdown": "deadlock: shutdown_all | shutdown_helper",
    "patient": "external-signal: patient_two",
    "upgrade": "external-signal: table_upgrade",
    "forget": "external-signal: bystander",
    "spin_forever": "external-signal: spin_forever",
    "spin_alone": "external-signal: spin_alone",
    "fetch_reply": "external-signal: fetch_reply",
    "idle": "external-signal: main",
}


@pytest.fixture(scope="module")
def hangs(tmp_path_factory):
    return lab.build("hangs.cc", tmp_path_factory.mktemp("hangs") / "hangs", "g++ -std=c++17 -O2 -g")


@pytest.fixture(scope="module")
def core_of(hangs):
    def dump(scenario, ending="supervisor"):
        core = hangs.parent / f"{scenario}.{ending}"
        lab.needs_kernel_cores()
        return core if core.exists() else lab.dump([hangs, scenario, ending], core)
    return dump


def story(core):
    """The verdict, with every thread's id as N."""
    return re.sub(r"(hread|\.cc:) ?\d+", r"\1 N", " ".join(lab.run("analyze", core).stdout.split("\n\n")[0].split()))


def test_each_hang_is_named_after_the_threads_that_cause_it(core_of):
    records = lab.analyze_all([core_of(scenario) for scenario in SIGNATURES])
    assert dict(zip(SIGNATURES, (record["signature"] for record in records))) == SIGNATURES


def test_only_an_ending_that_may_be_a_watchdogs_makes_a_hang(core_of):
    expected = {
        ("transfer", "watchdog"): SIGNATURES["transfer"], ("transfer", "handled"): SIGNATURES["transfer"],
        ("fetch_reply", "watchdog"): "abort: fetch_reply", ("transfer", "assertion"): "assertion: check_books",
        ("transfer", "fault"): "null-deref: unrelated_bug", ("pool", "never"): "abort: serve",
    }
    records = dict(zip(expected, lab.analyze_all([core_of(*case) for case in expected])))
    assert {case: record["signature"][:len(expected[case])] for case, record in records.items()} == expected
    assert "threads" not in records["transfer", "fault"]


def test_the_story_says_who_waits_for_what_and_who_holds_it(core_of):
    assert sorted(story(core_of("transfer")).removeprefix("deadlock: ").removesuffix(".").split(". ")) == [
        "Thread N in transfer_in (hangs.cc: N) waits for *first, which thread N holds",
        "Thread N in transfer_out (hangs.cc: N) waits for *second, which thread N holds"]
    assert story(core_of("reenter")).endswith("waits for *first, which it holds itself.")
    assert re.search(r"waits for (to->lock\.|this->)handle, which", story(core_of("pay")))
    assert story(core_of("spin_forever")).endswith("is running. It holds *first, and 2 threads wait for it.")
    assert story(core_of("upgrade")).endswith("waits for table, which readers hold.")
    assert story(core_of("forget")).endswith("and that thread is gone.")


def test_the_threads_survive_the_store_an_export_and_the_specimen(core_of, hangs, db, tmp_path):
    core = core_of("ring")
    record = lab.analyze(core)
    lab.run("ingest", core, "--db", db)
    assert lab.sql(db, "SELECT state, waits_for, sum(count) AS n FROM threads GROUP BY 1, 2 ORDER BY 1, 2") == [
        {"state": "blocked", "waits_for": "mutex", "n": 2}, {"state": "deadlocked", "waits_for": "mutex", "n": 3},
        {"state": "idle", "waits_for": "condition", "n": 4}, {"state": "idle", "waits_for": "sleep", "n": 1}]
    (tmp_path / "records").write_text(lab.run("export", "--db", db).stdout)
    lab.run("import", "crashes", tmp_path / "records", "--db", tmp_path / "copy.db")
    (copy,) = lab.rows("export", "--db", tmp_path / "copy.db")
    lab.run("show", record["id"], "--specimen", tmp_path / "specimen", "--db", db)
    for other in (copy, lab.analyze(tmp_path / "specimen")):
        assert (other["signature"], other["threads"]) == (record["signature"], record["threads"])
    shown = lab.shell("gdb", "-nx", "-batch", "-ex", "thread apply all bt", hangs, tmp_path / "specimen")
    assert all(f" {name} ()" in shown for name in ("ring_one", "ring_two", "ring_three", "idle_worker"))


def test_deleting_one_hang_keeps_the_stacks_of_another(core_of, db):
    lab.run("ingest", core_of("ring"), core_of("table"), "--db", db)
    lab.run("delete", "--where", "signature LIKE '%ring%'", "--db", db)
    left = {row["function"] for row in lab.sql(db, "SELECT function FROM thread_frames")}
    assert {"table_read", "table_write", "bystander"} <= left and "ring_one" not in left


def test_the_page_draws_the_cycle_and_folds_the_idle_threads(core_of, db, tmp_path):
    lab.run("ingest", core_of("ring"), "--db", db)
    lab.run("report", "--out", tmp_path / "report", "--db", db)
    pages = [page.read_text() for page in (tmp_path / "report").rglob("*.html") if 'class="cycle"' in page.read_text()]
    assert len(pages) == 2  # the crash's and the cluster's
    for page in pages:
        assert page.count('class="edge"') == 3
        assert re.findall(r'<details class="threads"( open)?><summary><span[^>]*>(\w+)', page) == [
            *[(" open", "deadlocked")] * 3, ("", "blocked"), ("", "idle"), ("", "idle")]


@pytest.mark.parametrize("capture", ["auto", "trace"])
def test_a_job_that_passes_its_time_limit_says_why_and_fails(capture, hangs, tmp_path):
    done = lab.run("run", "--capture", capture, "--max-time", "1s", "--ignore-status", "--keep", tmp_path, "--json",
                   "--", "sh", "-c", "$0 transfer never; echo went on", hangs, status=124, cwd=tmp_path)
    (core,) = [path for path in tmp_path.glob("core.*") if path.suffix != ".json"]
    record = lab.analyze(core)
    assert record["signature"] == SIGNATURES["transfer"] and SIGNATURES["transfer"] in done.stdout
    assert [group["count"] for group in record["threads"] if group["name"] == "idler"] == [4]
    assert "went on" not in done.stdout and "SIGKILL" not in done.stderr


def test_a_job_that_ends_in_time_keeps_its_status(tmp_path):
    lab.run("run", "--max-time", "1m", "--", "sh", "-c", "exit 3", status=3, cwd=tmp_path)
