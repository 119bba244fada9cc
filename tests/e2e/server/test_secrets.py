"""A password in a core reaches only those who could read the core."""

import json
import os
import shutil
import subprocess
from urllib.parse import quote

import pytest

import lab
from ci_jobs import step  # noqa: F401
from freeze_database import thaw
from records import column, crash, load
from service import FULL, READ, TOKENS, Service

PASSWORD = b"correct-horse-battery-staple-and-then-some-more"
PIECES = [PASSWORD[start:start + 5] for start in range(len(PASSWORD) - 4)]
SPELLINGS = [spelling for piece in PIECES for spelling in (piece.hex(), piece[::-1].hex())] + ["horse-b"]
WAYS = "null", "follow", "return"
NOBODY = 65534


def leaks(text):
    return any(spelling in text for spelling in SPELLINGS)


@pytest.fixture(scope="module")
def cores(tmp_path_factory):
    folder = tmp_path_factory.mktemp("password")
    program = lab.build("password.c", folder / "login")
    for way in WAYS:
        lab.dump([program, way, PASSWORD.decode()], folder / "cores" / way)
    lab.run("ingest", folder / "cores", "--db", folder / "db", umask=0)
    return folder


@pytest.fixture
def filled(cores, db):
    return shutil.copy(cores / "db", db)


def all_that_it_shows(service, fetch):
    """`fetch` gives the text of a path."""
    views = [name for (name,) in service.sql("SELECT name FROM sqlite_master WHERE type = 'view'")]
    texts = [fetch("/api/v1/sql?q=" + quote(f"SELECT * FROM {name}"))
             for name in [*views, "crash_detail", "part", "frame"]]
    assert not [text for text in texts if "rows" not in json.loads(text)]
    for crash_id, cluster in service.sql("SELECT id, cluster_id FROM crashes"):
        texts += map(fetch, (f"/crashes/{crash_id}", f"/api/v1/crashes/{crash_id}", f"/clusters/{cluster}"))
    return "".join(texts) + fetch("/sql.csv?q=SELECT+*+FROM+red_zone") + fetch("/sql?q=SELECT+*+FROM+registers")


def test_the_database_is_for_its_owner_and_an_old_one_is_closed_to_others(cores, tmp_path):
    assert (cores / "db").stat().st_mode & 0o777 == 0o600
    old = tmp_path / "old.db"
    thaw(1, old)
    old.chmod(0o664)
    with Service(old, umask=0):
        assert [os.stat(f"{old}{suffix}").st_mode & 0o777 for suffix in ("", "-wal", "-shm")] == [0o660] * 3


def test_a_report_has_the_evidence_and_the_password_only_on_request(filled, tmp_path):
    def pages(*flags):
        lab.run("report", "--db", filled, "--out", tmp_path / "out", *flags, umask=0o022)
        return "".join(page.read_text() for page in (tmp_path / "out").glob("*.html"))

    text = pages()
    evidence = column(filled, "SELECT value FROM red_zone WHERE kind = 'return-address' "
                              "UNION SELECT value FROM registers WHERE name IN ('rsp', 'sp')")
    assert not leaks(text) and all(word in text for word in evidence) and "an address that is text" in text
    assert leaks(pages("--show-memory")) and (tmp_path / "out" / "index.html").stat().st_mode & 0o777 == 0o600


def test_redact_reaches_problems_and_contradictions(db, tmp_path):
    word = "0x7f01020304"
    load(db, [crash(0, problems=[f"bad {word}"], features={"impossible": f"it holds {word}"})])
    with Service(db, "--redact") as service:
        text = all_that_it_shows(service, lambda path: service.request("GET", path).text)
    assert word not in text and "bad 0x…" in text and "it holds 0x…" in text


@pytest.mark.parametrize("flags", [(), ("--json",)])
def test_what_a_job_prints_and_writes_has_no_password(cores, step, db, tmp_path, flags):  # noqa: F811
    files = ("--junit", tmp_path / "junit.xml", "--summary", tmp_path / "summary.md")
    script = "; ".join(f'{cores / "login"} {way} "$PASSWORD"' for way in WAYS) + "; true"
    with Service(db) as service:
        for words in [("run", *flags, *files, "--", "sh", "-c", script),
                      ("upload", cores / "cores", "--server", service.url, *flags, *files),
                      ("ingest", cores / "cores", "--db", tmp_path / "other.db", *flags, *files)]:
            done = step(*words, env={"PASSWORD": PASSWORD.decode()}, status=None)
            text = done.stdout + done.stderr + files[1].read_text() + files[3].read_text()
            assert "null-deref" in text and "an address that is text" in text and not leaks(text), words


def test_the_read_token_sees_evidence_and_the_full_token_everything(filled):
    with Service(filled, env=TOKENS) as service:
        assert leaks(all_that_it_shows(service, lambda path: service.request("GET", path, token=FULL).text))
        assert not leaks(all_that_it_shows(service, lambda path: service.request("GET", path, token=READ).text))
        for evidence in ("SELECT * FROM red_zone WHERE kind IN ('return-address', 'zero', 'stack')",
                         "SELECT * FROM registers WHERE name IN ('rsp', 'sp')",
                         "SELECT id FROM crashes WHERE fault_address = '0x8'",
                         "SELECT * FROM frames WHERE module > ''"):
            assert service.sql(evidence, token=READ) == service.sql(evidence) != []
        for query in ("SELECT * FROM main.registers", "SELECT hex(red_zone_values) FROM main.crash_detail",
                      "WITH disclosing_x AS (SELECT fault_address FROM main.crash_detail) SELECT * FROM disclosing_x"):
            service.api("POST", "/sql", query, token=READ, status=400)
        assert service.get("/study?where=1", token=READ)["crashes"] == len(WAYS)


def test_without_a_token_another_local_user_gets_no_memory(filled):
    if os.geteuid():
        pytest.skip("needs root, to ask as another user")
    with Service(filled) as service:
        def as_nobody(path):
            return subprocess.run([lab.tool("curl"), "-qs", "--noproxy", "*", service.url + path], user=NOBODY,
                                  capture_output=True, text=True, errors="replace", check=True).stdout

        specimen = f"/api/v1/crashes/{service.sql('SELECT id FROM crashes')[0][0]}/specimen"
        assert not leaks(all_that_it_shows(service, as_nobody)) and "only for root" in as_nobody(specimen)
        assert leaks(all_that_it_shows(service, lambda path: service.request("GET", path).text))
        assert service.request("GET", specimen).status == 200
        assert service.request("GET", specimen, headers={"X-Forwarded-For": "192.0.2.1"}).status == 403


def test_many_wrong_tokens_are_throttled(db):
    with Service(db, env=TOKENS) as service:
        replies = [service.request("GET", "/metrics", token=f"wrong-{n}") for n in range(40)]
        assert [reply.status for reply in replies[:20]] == [401] * 20
        assert [reply.headers["Retry-After"] for reply in replies if reply.status == 429]
        assert service.request("GET", "/healthz", token=None).status == 200
