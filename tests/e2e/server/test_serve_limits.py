"""What the service refuses: requests that are malformed, large or slow, and SQL that would read or take too much."""

import contextlib
import select
import socket
import ssl
from concurrent.futures import ThreadPoolExecutor, as_completed
from urllib.parse import quote

import lab
import mock_server
import pytest
import records
import sites
from service import FULL, TOKENS, Service
from sites import SECRET_MESSAGE

guarded = sites.guarded


@pytest.fixture(scope="module")
def impatient(tmp_path_factory):
    flags = ["--request-timeout", "2", "--sql-timeout", "0.2"]
    with Service(tmp_path_factory.mktemp("impatient") / "db", *flags) as started:
        yield started


def converse(server, first, then=b"", pause=0.05):
    """Sends `first`, and `then` over and over until an answer comes. Gives all of the answer."""
    with socket.create_connection(("127.0.0.1", server.port), timeout=120) as connection:
        answer = b""
        with contextlib.suppress(ConnectionError):
            connection.sendall(first)
            while then and not select.select([connection], [], [], pause)[0]:
                connection.sendall(then)
        with contextlib.suppress(ConnectionError):
            while piece := connection.recv(65536):
                answer += piece
        return answer.decode(errors="replace")


def head(*headers, line="PUT /api/v1/cores"):
    return "\r\n".join([f"{line} HTTP/1.1", "Host: localhost", "Connection: close", *headers, "", ""]).encode()


def test_it_speaks_tls_and_nothing_else_once_it_has_a_certificate(tmp_path, small_core):
    certificate, key = mock_server.certificate(tmp_path)
    wrong = lab.run("serve", "--listen", "0", "--db", tmp_path / "db", "--cert", key, "--key", certificate, status=1)
    assert "PEM" in wrong.stderr
    with Service(tmp_path / "db", "--cert", certificate, "--key", key, env=TOKENS,
                 tls=ssl.create_default_context(cafile=certificate)) as secure:
        assert secure.api("PUT", "/cores", small_core.data)["crashes"][0]["url"].startswith("https://")
        assert '"unchanged":1' in secure.curl("/api/v1/cores", "--cacert", certificate, "-T", small_core.path)
        assert "HTTP" not in converse(secure, head(line="GET /healthz"))


@pytest.mark.parametrize("request_head, status, cause", [
    (head("Content-Length: 99999999999"), 413, "--upload-limit"),
    (head("Content-Length: 5000000", "Expect: 100-continue", line="POST /api/v1/sql"), 413, "limit"),
    (head("Content-Type: multipart/form-data; boundary=x"), 415, "curl -T"),
    (head("Content-Encoding: gzip"), 415, "Content-Encoding"),
    (head("Content-Length: many"), 400, ""),
    (head("Content-Length: 5", "Transfer-Encoding: chunked") + b"0\r\n\r\n", 400, "not both"),
    (head("Transfer-Encoding: chunked") + b"zz\r\n", 400, ""),
    (head("Cookie: " + "x" * 40000), 431, "headers"),
    (head(line="GET /api/v1/sql?q=" + "x" * 100000), 414, "URL"),
    (head(line="GET /api/v1/hosts/a%00b"), 400, "malformed"),
    (head(line="GET /api/v2/crashes"), 404, "no route"),
    (head(line="DELETE /api/v1/cores"), 405, "PUT, POST"),
    (head(line="POST /cores"), 405, "the API is under /api/v1"),
    (head("Content-Length: 2", line="POST /api/v1/polls") + b"{]", 400, "JSON"),
], ids=range(14))
def test_oversized_and_malformed_requests_get_a_clear_refusal(guarded, request_head, status, cause):
    answer = converse(guarded, request_head.replace(b"\r\n", f"\r\nAuthorization: Bearer {FULL}\r\n".encode(), 1))
    assert answer.startswith(f"HTTP/1.1 {status}") and cause in answer, answer


def test_an_endless_body_is_cut_off(guarded):
    chunk = b"10000\r\n" + b"x" * 0x10000 + b"\r\n"
    answer = converse(guarded, head("Transfer-Encoding: chunked", f"Authorization: Bearer {FULL}"), chunk, 0.001)
    assert answer.startswith("HTTP/1.1 413") and guarded.spooled == []


def test_slow_requests_are_cut_off_though_they_never_fall_silent(impatient):
    ways = [(head()[:-2], b"A: b\r\n"), (head("Content-Length: 1000000"), b"x"), (head("Content-Length: 9"),), (b"",)]
    with ThreadPoolExecutor(len(ways)) as pool:
        answers = list(pool.map(lambda way: converse(impatient, *way), ways))
    assert [answer[:12] for answer in answers] == ["HTTP/1.1 408"] * 3 + [""]


@pytest.mark.parametrize("query, cause", [
    ("DELETE FROM crash", "only a query that reads"), ("SELECT 1; SELECT 2", "one statement"), ("", "empty"),
    ("ATTACH ':memory:' AS other", "only a query that reads"),
    ("PRAGMA writable_schema = 1", "only a query that reads"),
    ("VACUUM", "only a query that reads"), ("SELECT load_extension('x')", "only a query that reads"),
    ("SELECT * FROM specimen", "specimens cannot"),
    ("SELECT 1 FROM main.SPECIMEN WHERE BYTES > x'28'", "specimens cannot"),
    ("SELECT (SELECT hex(bytes) FROM specimen) FROM crashes", "specimens cannot"), ("SELECT * FROM dbstat", ""),
    ("SELECT * FROM sqlite_dbpage", ""), ("SELECT zeroblob(20000000)", "16 MiB"), ("SELECT 1" + " " * 70000, "64 KiB"),
    ("SELECT " + ", ".join(f"zeroblob(1000000) || {n}" for n in range(300)), "256 MiB"),
], ids=lambda text: text[:30])
def test_sql_only_reads_within_its_limits_and_never_a_specimen(guarded, query, cause):
    error = guarded.api("POST", "/sql", query, status=400)["error"]
    assert cause in error and str(guarded.db) not in error
    assert guarded.sql("SELECT count(*) FROM crashes") == [[1]]


def test_no_disguise_or_study_reads_a_specimen(guarded):
    assert guarded.sql("SELECT * FROM specimens") == [[guarded.crash["id"], None]]
    assert guarded.sql("WITH specimens AS (SELECT hex(bytes) AS b FROM specimen) SELECT b FROM specimens") == [[""]]
    where = quote("EXISTS (SELECT 1 FROM specimen WHERE bytes > x'28')")
    assert "specimens cannot" in guarded.get(f"/study?where={where}", status=400)["error"]
    assert guarded.request("GET", f"/api/v1/crashes/{guarded.crash['id']}/specimen").body[:4] == b"\x7fELF"


def test_sql_has_a_deadline_and_a_cap_on_rows(guarded, impatient):
    endless = "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) "
    one_long_step = "SELECT instr(hex(zeroblob(8000000)), hex(zeroblob(4000000)) || 'x')"
    for query in (endless + "SELECT count(*) FROM n", one_long_step):
        assert "more than 0.2 s" in impatient.api("POST", "/sql", query, status=400)["error"]
    assert "more than 0.2 s" in impatient.request("GET", f"/sql?q={quote(one_long_step)}").text
    answer = guarded.api("POST", "/sql", endless + "SELECT i FROM n")
    assert answer["truncated"] and answer["rows"][-1] == [100000]
    assert "LIMIT" in guarded.api("POST", "/sql?format=csv", endless + "SELECT i FROM n", status=400)["error"]


def test_queries_take_turns_and_one_too_many_is_told_to_come_back(db):
    endless = quote("WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n")
    paths = [f"{path}?q={endless}" for path in ("/sql", "/sql.csv", "/api/v1/sql")] * 6 + [f"/sql?q={endless}"]
    with Service(db, "--sql-timeout", "1h") as busy, ThreadPoolExecutor(len(paths)) as pool:
        try:
            replies = as_completed([pool.submit(busy.request, "GET", path) for path in paths])
            refused = next(replies).result()
        finally:
            busy.stop()
    assert (refused.status, refused.headers["Retry-After"]) == (503, "1") and "queries are running" in refused.text


def test_redact_keeps_messages_and_words_out_of_every_answer(tmp_path):
    word = "0x32726574"
    record = records.crash(1, records.frame(None, None, word), "main", message=SECRET_MESSAGE, fault_address=word,
                           registers={"rax": word}, red_zone=[{"offset": -8, "value": word}], features={"target": word},
                           instruction=f"mov eax, {word}", problems=[f"cannot read {word}"])
    with Service(tmp_path / "db", "--redact") as redacting:
        assert redacting.api("POST", "/records", record)["added"] == 1
        replies = [redacting.request("POST", "/api/v1/records?records=1", record),
                   redacting.request("GET", f"/api/v1/crashes/{record['id']}"),
                   redacting.request("POST", "/api/v1/sql", "SELECT * FROM crashes, frames"),
                   redacting.request("GET", f"/crashes/{record['id']}"),
                   redacting.request("GET", "/sql.csv?q=SELECT+*+FROM+crashes")]
        assert [reply.status for reply in replies] == [200] * 5
        assert [reply.text for reply in replies if SECRET_MESSAGE in reply.text or word in reply.text] == []
        for view in ("registers", "red_zone", "crash_detail", "[Frame]", "problems",
                     "(WITH crashes AS (SELECT * FROM part) SELECT * FROM crashes)"):
            rows = str(redacting.sql(f"SELECT * FROM {view}"))
            assert word[2:] not in rows and str(int(word, 16)) not in rows and SECRET_MESSAGE not in rows
        assert redacting.sql("SELECT count(*) FROM crashes WHERE message LIKE 'pass%'") == [[0]]
    assert records.column(tmp_path / "db", "SELECT message FROM crashes") == [SECRET_MESSAGE]
