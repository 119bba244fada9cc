"""--fail-on-new, with a service and without; its JUnit file and its summary."""

import itertools
import shutil
import xml.etree.ElementTree as xml

import pytest

import lab
from ci_jobs import *  # noqa: F401, F403
from ci_jobs import github, lines_of, pull_request
from packing import put, variant
from service import TOKENS, UPLOAD, Service, eventually

MAIN = ("--baseline", "branch=main")


@pytest.fixture(scope="module")
def builds(tmp_path_factory):
    """One bug, in two commits, the second by another compiler; and each stripped."""
    folder = tmp_path_factory.mktemp("builds")
    for name, compiler in (("first", "gcc -g -O1"), ("second", "clang -g -O1 -DREVISION=3 -Wl,--build-id")):
        binary = lab.build("suite/parser_test.c", folder / name / "parser_test", compiler)
        (folder / f"{name}-stripped").mkdir()
        lab.shell("strip", binary, "-o", folder / f"{name}-stripped" / "parser_test")
    return folder


class Gate:
    """Runs jobs that crash, through `run --server` or through `ingest`."""

    def __init__(self, step, builds, db, service):
        self.step, self.builds, self.db, self.service = step, builds, db, service
        self.folders = (f"cores-{number}" for number in itertools.count())

    def job(self, env, *flags, build="first"):
        command = ["--", self.builds / build / "parser_test", "key"]
        if self.service:
            done = self.step("run", "--server", self.service.url, "--fail-on-new", "--json", *flags, *command,
                             env=env, status=None)
        else:
            folder = next(self.folders)
            lab.dump(command[1:], self.db.parent / folder / "core")
            done = self.step("ingest", self.db.parent / folder, "--db", self.db, "--fail-on-new", "--json", *flags,
                             env=env, status=None)
        (verdict,) = [line["gate"] for line in lines_of(done) if "gate" in line] or ["known"]
        assert done.returncode == (0 if verdict == "known" else 3), done.stderr
        return verdict

    def triage(self, state):
        (cluster,) = lab.sql(self.db, "SELECT id FROM clusters")
        lab.run("triage", cluster["id"], state, "--db", self.db)

    def bring_symbols(self, build):
        if self.service:
            self.step("symbols", "push", self.builds / build, "--server", self.service.url)
            eventually(lambda: not lab.sql(self.db, "SELECT 1 FROM crashes WHERE signature LIKE '%+0x%'"))
        else:
            lab.run("reanalyze", "--symbols", self.builds / build, "--db", self.db)


@pytest.fixture(params=["service", "database"])
def gate(request, step, builds, db):
    started = request.getfixturevalue("service") if request.param == "service" else None
    return Gate(step, builds, started.db if started else db, started)


@pytest.mark.plain_only
def test_a_retried_job_gets_the_same_answer_and_a_later_commit_knows_the_crash(gate):
    verdicts = [gate.job(github(commit)) for commit in ("c1", "c1", "c2", "c2", "c1")]
    assert verdicts == ["new", "new", "known", "known", "new"]


@pytest.mark.plain_only
def test_one_pull_requests_crash_does_not_excuse_the_next(gate):
    assert gate.job(pull_request("p1", 1), *MAIN) == "new"
    assert gate.job(pull_request("p2", 2, "main"), *MAIN) == "new"
    assert gate.job(pull_request("p3", 3), *MAIN) == "new"
    assert gate.job(github("m1"), *MAIN) == "new"
    assert gate.job(pull_request("p4", 4), *MAIN) == "known"
    assert gate.job(pull_request("p3", 3), *MAIN) == "new"


@pytest.mark.plain_only
def test_a_rebuild_keeps_a_crash_known_and_makes_a_resolved_one_regress(gate):
    assert gate.job(github("c1")) == "new"
    gate.triage("resolved")
    assert [gate.job(github("c2"), build="second") for _ in range(2)] == ["regressed", "regressed"]
    gate.triage("open")
    assert gate.job(github("c3"), build="second") == "known"


@pytest.mark.parametrize("gate", ["service"], indirect=True)
def test_an_ignored_cluster_is_known_whatever_the_baseline(gate):
    assert gate.job(pull_request("p1", 1), *MAIN) == "new"
    gate.triage("ignored")
    assert gate.job(pull_request("p1", 1), *MAIN) == "known"


def test_symbols_that_arrive_late_do_not_make_a_known_crash_new(gate):
    assert gate.job(github("c1"), build="first-stripped") == "uncertain"
    assert gate.job(github("c2"), build="first-stripped") == "known"
    assert gate.job(github("c3"), build="first") == "known"
    gate.bring_symbols("first")
    assert gate.job(github("c4"), build="second") == "known"
    assert gate.job(github("c5"), build="first-stripped") == "known"
    assert gate.job(github("c1"), build="first") == "new"


def test_a_truncated_core_never_passes_as_known_and_the_job_says_why(step, db, tmp_path, small_core):
    for number in range(2):
        core = put(tmp_path / f"core-{number}", variant(small_core.data, number)[:32768])
        done = step("ingest", core, "--db", db, "--fail-on-new", env=github(f"c{number}"), status=3)
        assert "\nuncertain: " in "\n" + done.stdout and "The core is cut short" in done.stdout


def test_a_stripped_build_is_judged_with_the_symbols_that_were_pushed_ahead(step, builds, service):
    gate = Gate(step, builds, service.db, service)
    assert gate.job(github("c1")) == "new"
    step("symbols", "push", builds / "second", "--server", service.url)
    done = step("run", "--server", service.url, "--fail-on-new", builds / "second-stripped" / "parser_test", "key",
                env=github("c2"))
    assert "known: null-deref: first_of_value" in done.stderr and "parser_test.c:" in done.stderr


def test_ingest_gives_the_same_answer_for_cores_that_it_has_read_before(step, core_of, db):
    for _ in range(2):
        assert "new: null-deref" in step("ingest", core_of("null_deref"), "--db", db, "--fail-on-new", status=3).stdout
    step("ingest", core_of("null_deref", "nested"), "--db", db, "--fail-on-new")
    step("ingest", core_of("null_deref", "nested"), "missing", "--db", db, "--fail-on-new", status=1)
    step("ingest", core_of("trap"), "missing", "--db", db, "--fail-on-new", status=3)
    assert "--watch does not go" in step("ingest", ".", "--db", db, "--fail-on-new", "--watch", status=2).stderr


def test_a_known_crash_hides_no_other_failure_of_the_command(step, builds, service):
    def run(script, *flags, status):
        step("run", "--server", service.url, *flags, "sh", "-c", script, builds / "first" / "parser_test",
             status=status, env={"EPICORE_TOKEN": UPLOAD})
    run("exec $0 key", status=139)
    run("$0 key; exit 8", "--fail-on-new", status=8)
    run("$0 key; exit 8", "--fail-on-new", "--ignore-status", status=0)
    run("$0 key; kill -KILL $$", "--fail-on-new", "--ignore-status", status=137)
    run("$0 key; kill -TERM $$", "--fail-on-new", "--ignore-status", status=143)
    run("test -z \"$EPICORE_TOKEN\"", status=0)
    run("exec timeout 99 $0 key", "--fail-on-new", status=0)


def test_a_leak_or_a_crash_without_a_core_never_becomes_known(step, service, tmp_path):
    lab.needs_kernel_cores()
    leaky = lab.build("suite/buffer_test.c", tmp_path / "leaky", "gcc -g -fsanitize=address")
    gate = ("run", "--server", service.url, "--fail-on-new", "--ignore-status", "--capture", "kernel")
    for commit in ("c1", "c2"):
        assert "leak: LeakSanitizer ended leaky" in step(*gate, leaky, "leak", env=github(commit), status=1).stderr
    step(*gate, "--expect", "leaky", leaky, "leak")
    assert "no core: SIGSEGV" in step(*gate, "sh", "-c", "ulimit -c 0; kill -SEGV $$", status=1).stderr
    assert lab.sql(service.db, "SELECT id FROM crashes") == []


def test_crashes_from_ci_accuse_no_host_unless_asked_for(step, crash_program, db):
    faults = "slipped_rsp slipped_rsp_then_spill flipped_pointer"
    step("run", "--keep", "cores", "--host", "runner-7", "sh", "-c", f"for fault in {faults}; do $0 $fault; done; :",
         crash_program, env=github("c1"))
    step("ingest", "cores", "--db", db)
    assert lab.rows("hosts", "--db", db) == []
    assert [host["host"] for host in lab.rows("hosts", "--with-ci", "--db", db)] == ["runner-7"]


def test_names_from_a_core_stay_text_in_the_log_the_junit_file_and_the_summary(step, crash_program, tmp_path):
    name = "<b>&``|\x1b[2J\n::error::@all"
    summary = tmp_path / "summary.md"
    summary.write_text("An earlier step's text.")
    done = step("run", "--junit", "junit.xml", "sh", "-c", '"$0" null_deref; "$0" null_deref; :',
                shutil.copy(crash_program, tmp_path / name), env={"GITHUB_STEP_SUMMARY": summary})
    assert "\x1b" not in done.stderr
    assert not [line for line in done.stderr.splitlines() if line.lstrip().startswith("::")]
    (case,) = xml.parse(tmp_path / "work" / "junit.xml").iter("testcase")
    assert case.get("classname").startswith("<b>&``|\\x1b[2J") and "2 times" in case.find("failure").text
    assert summary.read_text().startswith("An earlier step's text.\n### epicore: 2 crashes\n")
    assert " in ``` <b>&``|\\x1b[2J\\" in summary.read_text() and "::error::@all ```, 2 times" in summary.read_text()


@pytest.fixture(scope="module")
def suite(tmp_path_factory):
    folder = tmp_path_factory.mktemp("suite")
    lab.shell("cmake", "-G", "Ninja", "-S", lab.VICTIMS / "suite", "-B", folder, "-DCMAKE_BUILD_TYPE=Debug")
    lab.shell("cmake", "--build", folder)
    return folder


@pytest.mark.plain_only
def test_a_ctest_suite_gets_the_right_verdicts_twice(step, suite, db, tmp_path, capture):
    def job(commit, *flags, status):
        done = step("run", "--server", started.url, "--fail-on-new", *MAIN, "--expect", "*DeathTest*",
                    "--capture", capture, "--junit", tmp_path / "junit.xml", "--summary", tmp_path / f"{commit}.md",
                    *flags, "--", "ctest", "-j4", cwd=suite, status=status,
                    env=github(commit) | {"EPICORE_TOKEN": UPLOAD})
        assert "50% tests passed, 2 tests failed out of 4" in done.stdout
        cases = xml.parse(tmp_path / "junit.xml").iter("testcase")
        return {case.get("classname"): (case[0].tag, case[0].get("message").split(":")[0]) for case in cases}

    with Service(db, env=TOKENS) as started:
        assert job("c1", status=3) == {"parser_test": ("failure", "new"), "buffer_test": ("failure", "new"),
                                       "queue_test": ("skipped", "expected")}
        assert job("c2", "--ignore-status", status=0) == {
            "parser_test": ("skipped", "known"), "buffer_test": ("skipped", "known"),
            "queue_test": ("skipped", "expected")}
    assert lab.sql(db, "SELECT label, symbol, count(*) AS n FROM crashes GROUP BY cluster_id ORDER BY 1") == [
        {"label": "null-deref", "symbol": "first_of_value", "n": 2},
        {"label": "sanitizer", "symbol": "terminate_buffer", "n": 2}]
    first, second = [(tmp_path / f"{commit}.md").read_text() for commit in ("c1", "c2")]
    assert "3 crashes: 2 new, 1 expected" in first
    assert f"([cluster]({started.url}/" in first and "buffer_test.c:" in first
    assert "3 crashes: 2 known, 1 expected" in second and "```" not in second
    assert list((tmp_path / "tmp").iterdir()) == [] and list(suite.rglob("core*")) == []
