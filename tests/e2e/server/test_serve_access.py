"""Who may do what: tokens, sessions, and other sites."""

import base64
import re
from urllib.parse import urlencode

import lab
import pytest
import records
import sites
from service import FULL, READ, TOKENS, UPLOAD, Service, service  # noqa: F401

guarded = sites.guarded


def test_each_route_that_is_documented_takes_only_the_tokens_that_it_says(guarded):
    routes = re.findall(r"`(GET|PUT|POST|PATCH) (/[^` \[]*)[^`]*` \((upload|read|full)\)",
                        (lab.ROOT / "docs" / "api.md").read_text())
    table = (lab.ROOT / "server" / "api" / "routes.c").read_text()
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
    (["--cert", "a"], {}, "--key"), (["--url", "https://crashes.test/below?more"], {}, "--url"),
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
    assert post(path, {}).status == 401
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
