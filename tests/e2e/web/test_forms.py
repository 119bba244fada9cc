"""Triage through the live pages' forms."""

import contextlib
import html
import re
import sqlite3
from urllib.parse import quote

import lab
import sites
from live_pages import listed, page, post
from records import column, crash, load
from service import READ, TOKENS, Service
from sites import HOSTILE, day

site = sites.site


def test_a_decision_moves_a_cluster_between_the_tabs(site):
    first, second, third = column(site.db, "SELECT id FROM clusters ORDER BY id")
    post(site, "/clusters", state="ignored", **{f"pick-{first}": "on", f"pick-{second}": "on"})
    post(site, f"/clusters/{second}", note="One\r\nTwo ", ticket="OPS-1")
    post(site, f"/clusters/{second}", state="resolved")
    tabs = {state: sorted(row[0] for row in listed(site, "/clusters", state=state))
            for state in ("open", "ignored", "resolved", "regressed", "all")}
    assert tabs == {"open": [third], "ignored": [first], "resolved": [second], "regressed": [],
                    "all": [first, second, third]}
    assert lab.sql(site.db, f"SELECT note, ticket FROM clusters WHERE id = '{second}'") == [
        {"note": "One\nTwo", "ticket": "OPS-1"}]
    assert re.findall('href="/clusters/([^"]*)"', page(site, "/").partition("Top unresolved")[2]) == [third]

    for path, fields, status in [(f"/clusters/{third}", {"state": "fixed"}, 400), ("/hosts/h0", {}, 400),
                                 (f"/clusters/{third}", {"state": "ignored", "note": "x" * 5000}, 400),
                                 ("/clusters/ffffffffffff", {"state": "open"}, 404), ("/gaps", {}, 405),
                                 ("/hosts/nobody", {"mark": "drained"}, 404)]:
        post(site, path, status, **fields)
    assert column(site.db, f"SELECT state FROM clusters WHERE id = '{third}'") == ["open"]


def test_a_fault_of_the_database_is_a_500_on_any_route_and_is_logged(site):
    (cluster,) = column(site.db, "SELECT id FROM clusters LIMIT 1")
    with contextlib.closing(sqlite3.connect(site.db, timeout=120)) as connection, connection:
        connection.execute("CREATE TRIGGER no BEFORE INSERT ON host_mark BEGIN SELECT raise(FAIL, 'jammed'); END")
    post(site, "/hosts/h0", 500, mark="drained")
    site.api("POST", "/hosts/h0/mark", {"mark": "drained"}, status=500)
    assert re.findall(r"POST (\S+): .*jammed", site.log) == ["/hosts/h0", "/api/v1/hosts/h0/mark"]
    post(site, f"/clusters/{cluster}", state="ignored")

    moved = site.db.rename(site.db.with_name("moved"))
    statuses = [site.request("GET", f"{path}?q=SELECT+1").status for path in ("/sql", "/sql.csv", "/api/v1/sql")]
    moved.rename(site.db)
    assert statuses == [500] * 3


def test_only_a_web_address_becomes_a_tickets_link(site):
    cluster = column(site.db, "SELECT id FROM clusters")[0]
    for ticket, links in ("https://bugs.example/a?b=1&c='", 1), ("javascript:alert(1)", 0):
        with contextlib.closing(sqlite3.connect(site.db, timeout=120)) as connection, connection:
            connection.execute("REPLACE INTO decision (cluster, state, ticket, time, last_crash) "
                               "SELECT number, 'open', ?, 0, 0 FROM cluster WHERE id = ?", (ticket, cluster))
        found = re.findall('href="([^/#][^"]*)"', page(site, f"/clusters/{cluster}"))
        assert list(map(html.unescape, found)) == [ticket] * links


def test_without_a_token_nothing_of_the_store_shows_and_a_reader_gets_no_forms(db):
    load(db, [crash(0, "hidden_name", host="h")])
    (cluster,) = column(db, "SELECT id FROM clusters")
    with Service(db, env=TOKENS) as service:
        assert page(service, "/crashes", 303, q="a b") == "/sign-in?next=" + quote("/crashes?q=a%20b", safe="")
        for path in "/", "/sql.csv?q=SELECT+1", "/nowhere", f"/clusters/{cluster}":
            door = page(service, page(service, path, 303))
            assert "Token" in door and "null-deref" not in door
        assert 'name="next" value="/"' in page(service, "/sign-in", next="//elsewhere.invalid/")
        for path in "/clusters", f"/clusters/{cluster}", "/hosts/h":
            assert 'method="post"' in page(service, path, token=service.token)
            assert 'method="post"' not in page(service, path, token=READ)
        post(service, f"/clusters/{cluster}", 403, READ, state="resolved")
    assert column(db, "SELECT state FROM clusters") == ["open"]


def test_any_host_name_has_a_page_and_can_be_marked(tmp_path):
    with Service(sites.make_hostile(tmp_path)) as service:
        links = re.findall('class="name" href="([^"]*)"', page(service, "/hosts"))
        for link in map(html.unescape, links):
            assert post(service, link, mark="drained").headers["Location"] == link + "#saved"
            assert ">drained<" in page(service, link)
    assert sorted(column(service.db, "SELECT host FROM marks")) == sorted([HOSTILE, "Web", "web", "..", ""])


def test_a_state_means_the_same_on_the_pages_in_the_api_and_in_the_commands(db):
    load(db, [crash(n, f"f{n}", "main", build_id="aa", time=day(n)) for n in range(4)])
    opened, regressed, resolved, ignored = column(db, "SELECT cluster_id FROM crashes ORDER BY time")
    for cluster, state in (regressed, "resolved"), (resolved, "resolved"), (ignored, "ignored"):
        lab.run("triage", cluster, state, "--db", db)
    load(db, [crash(9, "f1", "main", build_id="bb", time=day(9))])
    with Service(db) as service:
        for state, expected in [("open", {opened}), ("regressed", {regressed}), ("unresolved", {opened, regressed}),
                                ("resolved", {resolved}), ("all", {opened, regressed, resolved, ignored})]:
            assert {row[0] for row in listed(service, "/clusters", state=state)} == expected
            assert {row["id"] for row in service.get(f"/clusters?state={state}")["clusters"]} == expected
            assert {row["cluster_id"] for row in service.get(f"/crashes?state={state}")["crashes"]} == expected
            assert {row["id"] for row in lab.rows("clusters", "--state", state, "--db", db)} == expected
        assert {row[0] for row in listed(service, "/clusters")} == {opened, regressed}
