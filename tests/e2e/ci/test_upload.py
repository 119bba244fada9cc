"""`epicore upload` and `symbols push`, against a real service; a mock plays the faults that it will not."""

import json
import shutil
import ssl
import tarfile
import xml.etree.ElementTree as xml

import pytest

import lab
from ci_jobs import *  # noqa: F401, F403
from ci_jobs import github, lines_of, pull_request
from mock_server import MockServer, certificate, dead_port
from service import READ, TOKENS, UPLOAD, Service


@pytest.fixture
def cores(tmp_path, core_of):
    """A build folder with two cores among other files."""
    folder = tmp_path / "build"
    (folder / "deep" / "er").mkdir(parents=True)
    shutil.copy(core_of("null_deref", "none", "1", "8"), folder / "core")
    shutil.copy(core_of("failed_assert"), folder / "deep" / "er" / "dump.17")
    (folder / "core.c").write_text("int core;\n")
    return folder


def relay(service, fault=lambda handler: False):
    """A server that notes each request, and hands to the service those that `fault` does not answer."""
    mock = MockServer()
    mock.fault = lambda handler: fault(handler) or handler.relay(service)
    return mock


def test_it_finds_the_cores_and_prints_each_verdict_stack_and_link(step, service, cores):
    before = {path: path.stat().st_mtime_ns for path in cores.rglob("*")}
    done = step("upload", cores, "--server", service.url + "/")
    assert "new: null-deref: null_deref | update_document | run_query" in done.stdout
    assert "An assertion failed in failed_assert" in done.stdout and "* #1    update_document at " in done.stdout
    links = [line.split()[1] for line in done.stdout.splitlines() if line.startswith("  cluster ")]
    pages = [service.request("GET", link.removeprefix(service.url)).text for link in links]
    assert "null_deref" in pages[0] and "failed_assert" in pages[1]
    assert lab.sql(service.db, "SELECT count(*) AS n, count(host) AS hosts FROM crashes") == [{"n": 2, "hosts": 0}]
    assert before == {path: path.stat().st_mtime_ns for path in cores.rglob("*")}


def test_it_sends_only_specimens_and_the_binaries_that_are_lacking(step, service, cores, crash_program, tmp_path):
    with relay(service) as mock:
        crash = lines_of(step("upload", cores, "--server", mock.url, "--json"))[0]
        binaries = [request.body for request in mock.reads_of("api/v1/symbols")]
        assert len(binaries) == len(set(binaries)) >= 2
        assert service.request("GET", f"/buildid/{crash['build_id']}/debuginfo").body == crash_program.read_bytes()
        assert len(mock.reads_of("api/v1/records")[0].body) < 200_000 < 8 << 20 < (cores / "core").stat().st_size
        lab.run("show", crash["id"], "--db", service.db, "--specimen", tmp_path / "specimen")
        assert lab.analyze(tmp_path / "specimen")["signature"] == crash["signature"]

        mock.requests.clear()
        step("upload", cores / "core", cores, "--server", mock.url, "--no-specimens")
        assert [request.key for request in mock.requests] == ["api/v1/symbols/find", "api/v1/records"]
        assert ["specimen" in item for item in json.loads(mock.requests[1].body)] == [False, False]


def test_full_sends_the_whole_core_and_keeps_the_labels(step, service, cores):
    with relay(service) as mock:
        (crash,) = lines_of(step("upload", cores / "core", "--server", mock.url, "--full", "--json", env=github("c1")))
        assert int(mock.reads_of("api/v1/cores")[0].headers["Content-Length"]) == (cores / "core").stat().st_size
    assert (crash["gate"], crash["labels"]["commit"], crash["source"]) == ("new", "c1", str(cores / "core"))


def test_a_packed_artifact_is_read_and_an_expected_crash_is_not_sent(step, service, cores, tmp_path):
    with tarfile.open(tmp_path / "artifact.tgz", "w:gz", compresslevel=1) as archive:
        archive.add(cores, "build")
    found = lines_of(step("upload", tmp_path / "artifact.tgz", "--expect", "failed_*", "--full", "--json",
                          env={"EPICORE_SERVER": service.url}))
    assert {crash["label"]: crash["gate"] for crash in found} == {"null-deref": "new", "assertion": "expected"}
    assert lab.sql(service.db, "SELECT label FROM crashes") == [{"label": "null-deref"}]


def test_the_counters_that_capture_left_beside_a_core_go_with_it(step, service, core_of, tmp_path):
    shutil.copy(core_of("trap"), tmp_path / "work" / "core")
    sample = {"host": "node-7", "time": "2026-03-01T10:00:00Z", "metrics": {"node_load1": 3.5}}
    (tmp_path / "work" / "core.json").write_text(json.dumps({"host": "node-7", "sample": sample}))
    step("upload", ".", "--server", service.url)
    assert lab.sql(service.db, "SELECT host, value FROM samples") == [{"host": "node-7", "value": 3.5}]


def test_no_cores_is_success_and_asks_nothing_of_the_server(step, tmp_path):
    with MockServer() as mock:
        done = step("upload", ".", "core.*", "--server", mock.url, "--fail-on-new", "--junit", "out/junit.xml")
        assert "no cores found" in done.stderr and mock.requests == []
        assert "No such file" in step("upload", "biuld", "--server", mock.url, status=1).stderr
    suite = xml.parse(tmp_path / "work" / "out" / "junit.xml").getroot()[0]
    assert (suite.get("tests"), suite.get("failures"), suite[0].get("name")) == ("1", "0", "no crashes")


def test_a_damaged_core_fails_the_step_but_a_new_crash_wins(step, service, cores):
    (cores / "cut").write_bytes((cores / "core").read_bytes()[:200])
    assert "cut: the core is cut off" in step("upload", cores, "--server", service.url, status=1).stderr
    step("upload", cores, "--server", service.url, "--fail-on-new", status=3)


def test_crashes_get_the_jobs_labels_unless_a_flag_says_otherwise(step, service, core_of, tmp_path):
    event = tmp_path / "event.json"
    head = {"sha": "c1", "repo": {"full_name": "eve/leaf"}}
    event.write_text(json.dumps({"pull_request": {"number": 9, "head": head}}))
    step("upload", core_of("trap"), "--server", service.url, "--label", "job=asan",
         env=pull_request("merged", 9, "release") | {"GITHUB_EVENT_PATH": event})
    assert {row["key"]: row["value"] for row in lab.sql(service.db, "SELECT * FROM labels")} == {
        "ci": "github", "repository": "acme/leaf", "commit": "c1", "branch": "pull/9/release", "pull_request": "9",
        "job": "asan", "pipeline": "77", "job_url": "https://github.example/acme/leaf/actions/runs/77"}


def test_the_upload_token_is_enough_and_a_refused_one_is_a_clear_error(step, cores, db):
    with Service(db, env=TOKENS) as guarded:
        for token, words in (("", "needs a token; set EPICORE_TOKEN"), ("wrong-0123456789", "refused the token"),
                             (READ, "refused the token")):
            done = step("upload", cores, "--server", guarded.url, "--fail-on-new", status=1,
                        env={"EPICORE_TOKEN": token})
            assert words in done.stderr and "attempts" not in done.stderr and "0123456789" not in done.stderr
            assert "null_deref" in done.stdout and (cores / "core").exists()
        step("upload", cores, "--server", guarded.url, "--fail-on-new", status=3,
             env={"EPICORE_TOKEN": UPLOAD + "\r\n"})


def test_a_server_that_is_down_is_a_clear_error_and_run_keeps_its_cores(step, service, crash_program, tmp_path):
    with dead_port() as port:
        url = f"http://127.0.0.1:{port}"
        done = step("run", "--server", url, "--retries", "1", "--junit", "junit.xml", crash_program, "trap", status=1,
                    env=github("c1"))
    assert f"{url}: cannot reach the server" in done.stderr and "after 2 attempts" in done.stderr
    suite = xml.parse(tmp_path / "work" / "junit.xml").getroot()[0]
    assert (suite.get("errors"), suite.get("failures")) == ("1", "1")
    folder = done.stderr.split("1 core is in ")[1].strip()
    (crash,) = lines_of(step("upload", folder, "--server", service.url, "--json"))
    assert (crash["label"], crash["labels"]["commit"]) == ("illegal-instruction", "c1")


def test_transient_faults_are_retried_and_a_lost_answer_changes_no_verdict(step, service, cores):
    def lose_the_answer(handler):
        service.request(handler.command, handler.path, handler.raw_body)
        return handler.reset()

    faults = {"api/v1/symbols/find": [lambda handler: handler.answer(503, "<html>busy</html>")],
              "api/v1/symbols": [lambda handler: handler.reset()], "api/v1/records": [lose_the_answer]}
    with relay(service, lambda handler: faults[handler.seen.key] and faults[handler.seen.key].pop()(handler)) as mock:
        found = lines_of(step("upload", cores, "--server", mock.url, "--fail-on-new", "--json", status=3))
    assert [crash["gate"] for crash in found] == ["new", "new"] and not any(faults.values())
    assert len(lab.sql(service.db, "SELECT id FROM crashes")) == 2


@pytest.mark.parametrize("fault, words", [
    (lambda handler: handler.answer(200, "<html>sign in</html>"), "is this an epicore server?"),
    (lambda handler: handler.answer(200, "{}"), "is this an epicore server?"),
    (lambda handler: handler.answer(302, Location="/elsewhere"), "redirects"),
    (lambda handler: handler.answer(400, json.dumps({"error": str(handler.headers)})), "HTTP 400"),
    (lambda handler: handler.stall(), "stalled")], ids=["page", "json", "redirect", "echo", "stall"])
def test_some_other_server_never_opens_the_gate_or_shows_the_token(step, core_of, fault, words):
    with MockServer() as mock:
        mock.fault = fault
        done = step("upload", core_of("null_deref"), "--server", mock.url, "--fail-on-new", "--retries", "0",
                    "--timeout", "0.05" if "stalled" in words else "120", env={"EPICORE_TOKEN": UPLOAD}, status=1)
    assert words in done.stderr and UPLOAD not in done.stdout + done.stderr and len(mock.requests) <= 1


def test_a_proxys_refusal_is_not_taken_for_the_servers(step, crash_program, mock):
    mock.fault = lambda handler: handler.answer(403)
    with dead_port() as port:
        done = step("symbols", "push", crash_program, "--server", f"https://127.0.0.1:{port}", "--retries", 0,
                    env={"https_proxy": mock.url}, status=1)
    assert "cannot reach the server" in done.stderr and "403" in done.stderr and "EPICORE_TOKEN" not in done.stderr


def test_tls_is_verified(step, crash_program, db, tmp_path):
    trusted, key = certificate(tmp_path)
    with Service(db, "--cert", trusted, "--key", key, tls=ssl.create_default_context(cafile=trusted)) as secure:
        assert "CURL_CA_BUNDLE" in step("symbols", "push", crash_program, "--server", secure.url, status=1).stderr
        done = step("symbols", "push", crash_program, "--server", secure.url, env={"CURL_CA_BUNDLE": trusted})
        assert "1 sent" in done.stdout


def test_symbols_push_sends_each_file_once_and_names_what_it_cannot_take(step, service, crash_program, tmp_path):
    release = tmp_path / "release"
    lab.build("suite/parser_test.c", release / "anonymous", "gcc -Wl,--build-id=none")
    lab.shell("strip", crash_program, "-o", release / "leaf")
    lab.shell("objcopy", "--only-keep-debug", crash_program, release / "leaf.debug")
    shutil.copy(release / "leaf", release / "leaf-copy")
    (release / "NEWS").write_text("news\n")

    done = step("symbols", "push", release, "--server", service.url, "--json")
    assert {line["path"].split("/")[-1]: line["sent"] for line in lines_of(done)} == {
        "leaf": True, "leaf.debug": True, "leaf-copy": False}
    assert "anonymous: it has no build id" in done.stderr and "NEWS" not in done.stderr
    done = step("symbols", "push", release, crash_program, "--server", service.url)
    assert "0 sent (0 B), 4 there already" in done.stdout
    for path, words in ((release / "NEWS", "is no binary"), (release / "anonymous", "--build-id"),
                        (".", "no binary")):
        assert words in step("symbols", "push", path, "--server", service.url, status=1).stderr
