"""Who may do what, and what the service refuses."""

import base64
import contextlib
import re
import select
import socket
import ssl
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote, urlencode

import lab
import pytest
import records
from service import FULL, READ, TOKENS, UPLOAD, Service, service  # noqa: F401

MESSAGE = "password=hunter2"


@pytest.fixture(scope="module")
def guarded(tmp_path_factory, small_core):
    """It has tokens, tight limits, and one crash with a specimen."""
    with Service(tmp_path_factory.mktemp("guarded") / "db", "--upload-limit", "32M", "--sql-timeout", "60",
                 "--allow-host", "crashes.test", env=TOKENS) as started:
        (started.crash,) = started.api("PUT", "/cores?host=a", small_core.data)["crashes"]
        yield started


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


def test_each_route_that_is_documented_takes_only_the_tokens_that_it_says(guarded):
    routes = re.findall(r"`(GET|PUT|POST|PATCH) (/[^` \[]*)[^`]*` \((upload|read|full)\)",
                        (lab.ROOT / "docs" / "api.md").read_text())
    table = (lab.ROOT / "web" / "server" / "api" / "routes.c").read_text()
    assert len(routes) == len(re.findall(r"ROLE_(?:UPLOAD|READ|FULL)", table)) + 1  # debuginfod is one row for two
    for method, path, role in routes:
        for token in (None, "wrong", FULL + "x", UPLOAD, READ, FULL):
            reply = guarded.request(method, path, None if method == "GET" else "{}", token=token)
            refusal = 401 if token not in TOKENS.values() else None if token[:4] in ("full", role[:4]) else 403
            assert reply.status == refusal or (not refusal and reply.status not in (401, 403, 405, 500)), (path, token)
            assert b"no route" not in reply.body
    assert guarded.request("GET", "/healthz", token=None).json == {"status": "ok"}
    guarded.api("POST", "/inventory?mode=replace", "host\na\n", token=UPLOAD, status=403)


def test_the_upload_token_cannot_read_a_crash_by_sending_its_id(guarded):
    def echo(token):
        answer = guarded.api("POST", "/records?records=1", {"id": guarded.crash["id"]}, token=token)
        return answer["crashes"][0]

    assert [key for key in ("source", "program", "signal") if not echo(FULL)[key] or echo(UPLOAD)[key]] == []
    stored, shown = echo(FULL)["record"], echo(UPLOAD)["record"]
    assert stored["host"] == "a" and stored["registers"] and shown["signature"] == stored["signature"]
    assert not any(shown[key] for key in ("host", "registers", "frames", "red_zone"))


def test_basic_authentication_only_reads(guarded):
    basic = {"Authorization": "Basic " + base64.b64encode(f"x:{FULL}".encode()).decode()}
    assert guarded.get("/crashes", token=None, headers=basic)["crashes"]
    refused = guarded.request("PATCH", f"/api/v1/clusters/{guarded.crash['cluster_id']}", {}, token=None, headers=basic)
    assert refused.status == 401 and refused.headers["WWW-Authenticate"].startswith("Bearer")


def test_no_token_reaches_the_log_or_the_database(guarded):
    guarded.request("GET", "/api/v1/crashes", token="wrong-" + FULL)
    stored = b"".join(path.read_bytes() for path in guarded.db.parent.glob("db*") if path.is_file())
    assert [token for token in TOKENS.values() if token in guarded.log or token.encode() in stored] == []


@pytest.mark.parametrize("flags, env, cause", [
    (["--listen", "0.0.0.0:0"], {}, "EPICORE_TOKEN"), (["--listen", ":0"], {"EPICORE_TOKEN": " "}, "EPICORE_TOKEN"),
    (["--listen", "[::]:0"], {}, "EPICORE_TOKEN"), (["--listen", "127.0.0.1:70000"], {}, "HOST:PORT"),
    ([], {"EPICORE_READ_TOKEN": READ}, "EPICORE_TOKEN"), ([], TOKENS | {"EPICORE_READ_TOKEN": FULL}, "differ"),
    (["--cert", "a"], {}, "--key"), (["--url", "https://crashes.test/below"], {}, "--url"),
    (["-"], {}, "standard input")])
def test_unsafe_or_wrong_options_are_refused_before_anything_is_made(tmp_path, flags, env, cause):
    assert cause in lab.run("serve", "--listen", "0", *flags, "--db", tmp_path / "db", env=env, status=2).stderr
    assert list(tmp_path.iterdir()) == []


def test_a_taken_port_and_a_database_that_is_served_already_are_named(guarded, db):
    assert "in use" in lab.run("serve", "--listen", guarded.port, "--db", db, status=1).stderr
    assert "another 'epicore serve'" in lab.run("serve", "--listen", "0", "--db", guarded.db, status=1).stderr


def test_only_the_services_own_names_are_answered(guarded):
    for host, status in [("localhost:1", 200), ("[::1]:1", 200), ("CRASHES.test", 200), ("other.test", 421),
                         ("localhost.other.test", 421), ("127.0.0.1.other.test", 421), ('a"<b', 400)]:
        assert guarded.request("GET", "/api/v1/crashes", headers={"Host": host}).status == status, host
    assert guarded.request("GET", "/healthz", headers={"Host": "other.test"}).status == 200


def test_with_a_token_it_listens_on_every_address_and_under_any_name(db, unshare):
    isolated = [*unshare, "--net", "sh", "-c", f'{lab.tool("ip")} link set lo up && exec "$@"', "sh"]
    with Service(db, "--listen", ":0", env=TOKENS, under=isolated) as wide:
        def status(token):
            return lab.shell("nsenter", "-t", wide.process.pid, "-U", "-n", "--preserve-credentials", "curl", "-qs",
                             "-o/dev/null", "-w%{http_code}", "-H", "Host: any.test", "--oauth2-bearer", token,
                             f"http://127.0.0.1:{wide.port}/api/v1/crashes", env=lab.environment())

        assert wide.url.startswith("http://0.0.0.0:") and [status(READ), status("wrong")] == ["200", "401"]


def test_another_site_changes_nothing_even_without_tokens(service):  # noqa: F811
    for headers in ({"Origin": "http://other.test"}, {"Origin": "null"}, {"Origin": "http://127.0.0.1:1"},
                    {"Sec-Fetch-Site": "cross-site"}, {"Sec-Fetch-Site": "same-site"}):
        service.api("POST", "/records", records.crash(1), headers=headers, status=403)
    assert service.api("POST", "/records", records.crash(1), headers={"Origin": service.url})["added"] == 1


def sign_in(server, token, **fields):
    reply = server.request("POST", "/sign-in", urlencode({"token": token, **fields}), token=None)
    return reply, {"Cookie": (reply.headers["Set-Cookie"] or "").partition(";")[0]}


def test_a_browser_signs_in_with_a_token_that_reads(guarded):
    away = guarded.request("GET", "/clusters", token=None)
    assert (away.status, away.headers["Location"]) == (303, "/sign-in?next=%2Fclusters")
    for token in ("", "wrong", UPLOAD):
        reply, cookie = sign_in(guarded, token)
        assert (reply.status, cookie["Cookie"]) == (401, "")
    for target in ("//other.test", "https://other.test", "/\\other.test", "/\r\nSet-Cookie: a=b", "/\t/other.test"):
        assert sign_in(guarded, READ, next=target)[0].headers["Location"] == "/"

    reply, cookie = sign_in(guarded, READ, next="/hosts")
    assert reply.headers["Location"] == "/hosts" and READ not in cookie["Cookie"]
    assert "HttpOnly" in reply.headers["Set-Cookie"] and "SameSite=Lax" in reply.headers["Set-Cookie"]
    assert guarded.request("GET", "/clusters", token=None, headers=cookie).status == 200
    guarded.get(f"/crashes/{guarded.crash['id']}/specimen", token=None, headers=cookie, status=403)
    guarded.get("/crashes", token=None, headers={"Cookie": cookie["Cookie"].replace("=", "=9")}, status=401)


def test_a_session_outlasts_a_restart_but_not_its_token(tmp_path):
    with Service(tmp_path / "db", "--url", "https://crashes.test", env=TOKENS) as first:
        (reply, reader), (_, owner) = sign_in(first, READ), sign_in(first, FULL)
    assert reply.headers["Set-Cookie"].endswith("; Secure")
    with Service(tmp_path / "db", env=TOKENS | {"EPICORE_READ_TOKEN": "another"}) as second:
        second.get("/crashes", token=None, headers=owner)
        second.get("/crashes", token=None, headers=reader, status=401)


def test_a_change_from_a_browser_needs_full_access_and_its_sessions_own_form(guarded):
    path = f"/clusters/{guarded.crash['cluster_id']}"
    owner, other, reader = (sign_in(guarded, token)[1] for token in (FULL, FULL, READ))

    def csrf(cookie):
        return re.search(r'name="csrf" value="(\w+)"', guarded.request("GET", path, token=None, headers=cookie).text)[1]

    def post(where, headers, **fields):
        return guarded.request("POST", where, urlencode({"state": "ignored", **fields}), token=None, headers=headers)

    refused = [post(path, owner), post(path, owner, csrf=csrf(other)), post(path, reader, csrf=csrf(reader)),
               post(path, owner | {"Origin": "http://other.test"}, csrf=csrf(owner)), post("/sign-out", owner)]
    assert [reply.status for reply in refused] == [403] * 5
    assert post(path, {}).headers["Location"].startswith("/sign-in")
    guarded.api("PATCH", path, {"state": "ignored"}, token=None, headers=owner, status=401)
    assert guarded.get(path)["state"] == "open"
    assert post(path, owner, csrf=csrf(owner)).status == 303 and guarded.get(path)["state"] == "ignored"
    assert "Max-Age=0" in post("/sign-out", owner, csrf=csrf(owner)).headers["Set-Cookie"]


def test_every_answer_carries_the_content_security_policy(guarded):
    for path in ("/", "/sign-in", "/api/v1/crashes", "/api/v1/nothing", "/metrics"):
        headers = guarded.request("GET", path).headers
        policy = headers["Content-Security-Policy"]
        assert "default-src 'none'" in policy and "unsafe" not in policy and "*" not in policy
        assert (headers["X-Content-Type-Options"], headers["Cache-Control"]) == ("nosniff", "no-store")


def test_tls(tmp_path, small_core):
    certificate, key = tmp_path / "certificate", tmp_path / "key"
    lab.shell("openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes", "-subj",
              "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate)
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
    (head("Content-Length: 2", line="POST /api/v1/polls") + b"{]", 400, "JSON"),
], ids=range(13))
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


def test_redact_keeps_messages_and_words_out_of_every_answer(tmp_path):
    word = "0x32726574"
    record = records.crash(1, records.frame(None, None, word), "main", message=MESSAGE, fault_address=word,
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
        assert [reply.text for reply in replies if MESSAGE in reply.text or word in reply.text] == []
        for view in ("registers", "red_zone", "crash_detail", "[Frame]",
                     "(WITH crashes AS (SELECT * FROM part) VALUES (1))"):
            assert "--redact" in redacting.api("POST", "/sql", f"SELECT * FROM {view}", status=400)["error"]
        assert redacting.sql("SELECT count(*) FROM crashes WHERE message LIKE 'pass%'") == [[0]]
    assert records.column(tmp_path / "db", "SELECT message FROM crashes") == [MESSAGE]
