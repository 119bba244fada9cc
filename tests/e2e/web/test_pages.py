"""The live pages, as their HTML. What the lists show is compared with what SQL says."""

import contextlib
import csv
import html
import io
import re
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlencode

import pytest

import lab
import sites
from live_pages import listed, page, post, words
from records import ago, column, crash, id_of, load, rules
from service import Service, eventually
from sites import day

site = sites.site


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    db = sites.make_fleet(tmp_path_factory.mktemp("fleet"))
    load(db, [*(crash(f"job{n}", f"step{n % 60}_Run", "main", program="job", host=f"h{n % 7}", time=day(n / 3 + 0.01))
                for n in range(150)), crash("bare", "alpha", "serve", "main")])
    lab.run("hosts", "--db", db)
    with Service(db) as service:
        yield service


def check_lists(service, condition="1", **query):
    crashes = f"FROM crashes WHERE ({condition})"
    assert [row[0] for row in listed(service, "/crashes", **query)] == column(
        service.db, f"SELECT id {crashes} ORDER BY time DESC NULLS LAST, number DESC")
    for path, key, other, place in ("/clusters", "cluster_id", "host", 1), ("/hosts", "host", "cluster_id", 1), (
            "/labels", "label", "host", 2):
        expected = lab.sql(service.db, f"""SELECT {key} AS key, count(*) AS n, count(DISTINCT {other}) AS others
                                           {crashes} AND key IS NOT NULL GROUP BY 1""")
        found = [(name, int(cells[0]), int(cells[place])) for name, cells in listed(service, path, **query)]
        assert sorted(row for row in found if row[1]) == [tuple(row.values()) for row in expected], path


def check_api_and_commands(service, condition, query):
    crashes = f"FROM crashes WHERE ({condition})"
    names = {"q": "search", "label": "mechanism"}
    flags = [f"--{names.get(name, name).replace('_', '-')}={value}" for name, value in query.items()]

    def answer(kind):
        return service.get(f"/{kind}?" + urlencode(query if kind == "labels" else {**query, "limit": 1000}))[kind]

    def printed(*words):
        return lab.rows(*words, *flags, "--db", service.db)

    assert [row["id"] for row in answer("crashes")] == column(service.db, f"SELECT id {crashes} ORDER BY number DESC")
    for key, name, lists in [("cluster_id", "id", (answer("clusters"), printed("clusters"))),
                             ("label", "label", (answer("labels"), printed("clusters", "--by", "label"))),
                             ("program", "program", (printed("clusters", "--by", "program"),))]:
        expected = lab.sql(service.db, f"SELECT {key}, count(*) {crashes} GROUP BY 1")
        for rows in lists:
            assert {(row[name], row["crashes"]) for row in rows} == {tuple(row.values()) for row in expected}
    hosts = set(column(service.db, f"SELECT host {crashes} AND host IS NOT NULL"))
    for rows in answer("hosts"), printed("hosts"):
        assert {row["host"] for row in rows if row["crashes"]} == hosts


@pytest.mark.parametrize("query, condition", [
    ({}, "1"),
    ({"program": "job"}, "program = 'job'"),
    ({"label": "return-to-null", "since": day(30)}, f"label = 'return-to-null' AND time >= '{day(30)}'"),
    ({"since": "11 Jan 2026", "until": "2026/01/21 12:00"}, f"time >= '{day(10)}' AND time < '{day(20.5)}'"),
    ({"until": day(5)}, f"time < '{day(5)}'"),
    ({"q": " run STEP1 "}, "symbol LIKE 'step1%'"),
    ({"q": "vector (int, void (*)(char))"}, "symbol = 'vector'"),
    ({"q": "serve", "labels": "region=r1"}, "program = 'server' AND id IN "
                                            "(SELECT crash_id FROM labels WHERE value = 'r1')"),
    ({"tag": "guessed", "cpu_model": "old", "cpu": "3"}, "symbol = 'beta' AND cpu_model = 'old' AND cpu = 3"),
    ({"host": "h0", "symbol": "alpha"}, "host = 'h0' AND symbol = 'alpha'"),
    ({"program": "none such"}, "0"), ({"q": "%"}, "0"), ({"labels": "egion=r1"}, "0"), ({"labels": "region=r"}, "0"),
], ids=lambda value: urlencode(value) if isinstance(value, dict) else "")
def test_every_list_agrees_with_sql_under_a_filter(fleet, query, condition):
    check_lists(fleet, condition, **query)
    check_api_and_commands(fleet, condition, query)


@pytest.mark.parametrize("path, key, sort, measure", [
    ("/clusters", "cluster_id", "crashes", "count(*)"), ("/clusters", "cluster_id", "hosts", "count(DISTINCT host)"),
    ("/clusters", "cluster_id", "first_seen", "min(time)"), ("/clusters", "cluster_id", "last_seen", "max(time)"),
    ("/hosts", "host", "name", "CAST(substr(host, 2) AS INTEGER)"), ("/hosts", "host", "crashes", "count(*)"),
    ("/hosts", "host", "clusters", "count(DISTINCT cluster_id)"), ("/labels", "label", "name", "label"),
    ("/labels", "label", "hosts", "count(DISTINCT host)"), ("/crashes", "id", "time", "time"),
    ("/crashes", "id", "host", "CAST(substr(host, 2) AS INTEGER)"), ("/crashes", "id", "program", "program"),
    ("/crashes", "id", "label", "label"), ("/crashes", "id", "cpu", "cpu"),
], ids=lambda value: value if value.isidentifier() or value[0] == "/" else "")
def test_a_list_sorts_both_ways_with_the_unknown_last(fleet, path, key, sort, measure):
    values = {row["key"]: row["value"] for row in lab.sql(
        fleet.db, f"SELECT {key} AS key, {measure} AS value FROM crashes WHERE key IS NOT NULL GROUP BY 1")}
    known = sorted(value for value in values.values() if value is not None)
    for order, expected in ("asc", known), ("desc", known[::-1]):
        names = [row[0] for row in listed(fleet, path, sort=sort, order=order)]
        assert sorted(names) == sorted(values)
        assert [values[name] for name in names] == expected + [None] * (len(values) - len(known))


def test_hosts_come_gravest_first_and_can_be_found_by_name_and_verdict(fleet):
    assert listed(fleet, "/hosts")[0][0] == "h0"
    assert [row[0] for row in listed(fleet, "/hosts", verdict="suspect")] == ["h0"]
    assert sorted(row[0] for row in listed(fleet, "/hosts", name="H3")) == ["h3", *(f"h3{n}" for n in range(10))]


def test_a_search_goes_straight_to_an_id_or_a_host_and_otherwise_lists(fleet):
    (cluster,) = column(fleet.db, "SELECT DISTINCT cluster_id FROM crashes WHERE symbol = 'vector'")
    assert page(fleet, page(fleet, "/search", 303, q=cluster[:8]), 303) == f"/clusters/{cluster}"
    assert page(fleet, "/search", 303, q=id_of("bare")) == f"/crashes/{id_of('bare')}"
    assert page(fleet, "/search", 303, q="h17") == "/hosts/h17"
    assert re.findall('href="/clusters/([^"]*)"', page(fleet, "/search", q="VECT")) == [cluster]
    assert "Nothing matches" in page(fleet, "/search", q="zebra")


@pytest.mark.plain_only
def test_every_kind_of_link_leads_to_a_page(fleet):
    seen, waiting = set(), ["/"]
    while waiting:
        reply = fleet.request("GET", address := waiting.pop())
        assert reply.status in (200, 303), address
        assert not re.search(r"\b(nan|inf)\b|\(null\)| style=|<style|<script(?! defer src)", reply.text), address
        for link in map(html.unescape, re.findall('(?:href|src|action)="(/[^"]*)"', reply.text)):
            path, _, query = link.partition("?")
            names = frozenset(pair.partition("=")[0] for pair in query.split("&"))
            kind = re.sub(r"(?<=s/)[^/]*$", "", path), query if path in ("/sql", "/study") else names
            if kind not in seen and len(names) <= 2:
                seen.add(kind)
                waiting.append(link)
    assert {"/crashes/", "/gaps", "/sql.csv", "/study", "/api/v1/crashes/"} <= {path for path, _ in seen}


@pytest.mark.parametrize("address, status, reason", [
    ("/nowhere", 404, "no page at /nowhere"), ("/clusters/ffffffffffff", 404, "No cluster"),
    ("/crashes/nothing", 404, "No crash"), ("/hosts/nobody", 404, "No host"), ("/labels/alpha", 404, "No crash has"),
    ("/clusters?since=01/02/2026", 400, "since: "), ("/crashes?page=0", 400, "page: "),
    ("/crashes?page=99999999999999999999", 400, "page: "), ("/hosts?sort=colour", 400, "sorted by 'colour'"),
    ("/labels?order=up", 400, "asc or desc"), ("/clusters?state=fixed", 400, "no 'fixed'"),
    ("/crashes?cpu=-1", 400, "cpu: "), ("/crashes?labels=region", 400, "KEY=VALUE"),
    ("/crashes?q=" + "x" * 17000, 414, "at most"),
    ("/crashes?page=900", 200, "Past the end of 790"),
], ids=lambda value: str(value)[:30])
def test_a_wrong_address_says_what_is_wrong(fleet, address, status, reason):
    assert reason in words(page(fleet, address, status))


def test_the_start_of_several_ids_is_refused_alike_by_a_page_a_form_and_the_api(fleet):
    for view in "clusters", "crashes":
        (start,) = column(fleet.db, f"SELECT substr(id, 1, 1) FROM {view} GROUP BY 1 HAVING count(*) > 1 LIMIT 1")
        assert "give more of the id" in page(fleet, f"/{view}/{start}", 400)
        assert "give more of the id" in fleet.get(f"/{view}/{start}", status=400)["error"]
        if view == "clusters":
            assert "give more of the id" in post(fleet, f"/clusters/{start}", 400, state="open").text


def test_the_console_runs_a_query_and_gives_it_as_csv(fleet):
    query = "SELECT host, '=1+1' AS formula, 1.5 AS real, NULL AS unknown FROM hosts WHERE verdict = 'suspect'"
    text = page(fleet, "/sql", q=query)
    assert [words(cell) for cell in re.findall("<td.*?</td>", text)] == ["h0", "=1+1", "1.5", "NULL"]
    assert 'href="/hosts/h0"' in text and "red_zone" in text
    reply = fleet.request("GET", html.unescape(re.search('href="(/sql.csv[^"]*)"', text)[1]))
    assert list(csv.reader(io.StringIO(reply.text))) == [["host", "formula", "real", "unknown"],
                                                         ["h0", "'=1+1", "1.5", ""]]
    assert "attachment" in reply.headers["Content-Disposition"]


def test_the_console_cuts_a_long_result_and_the_csv_does_not(fleet):
    assert "The first 1,000 rows" in page(fleet, "/sql", q="SELECT * FROM frames")
    assert [len(page(fleet, "/sql.csv", q="SELECT depth FROM frames").splitlines()) - 1] == column(
        fleet.db, "SELECT count(*) FROM frames")
    assert "limit of 32 MiB" in page(fleet, "/sql.csv", 400, q="SELECT zeroblob(100000) FROM crashes")


@pytest.mark.parametrize("path, name, text, reason", [
    ("/sql", "q", "DELETE FROM crash", "only a query that reads"), ("/sql", "q", "SELECT colour", "no such column"),
    ("/sql", "q", "SELECT bytes FROM specimen", "specimens cannot be read"),
    ("/study", "where", "EXISTS (SELECT bytes FROM specimen)", "specimens cannot be read"),
    ("/study", "where", "1) OR (1", "syntax error")])
def test_a_refused_query_is_shown_with_the_reason(fleet, path, name, text, reason):
    markup = page(fleet, path, 400, **{name: text})
    assert reason in words(markup) and text in markup


def test_a_study_finds_the_cause_of_any_cohort(fleet):
    text = page(fleet, "/study", where="signal = 'SIGILL'")
    assert words(re.search('<div class="factor">(.*?)<small>', text)[1]) == "cpu_model old"
    assert "<dt>Crashes</dt><dd>60 " in text
    assert "No crash meets" in page(fleet, "/study", where="0")


def test_readers_at_once_each_get_their_own_page(fleet):
    addresses = ["/", "/crashes?since=2026-02-20", "/clusters?program=job", "/hosts/h0", "/labels/null-deref"]

    def charts(address):
        return re.findall('<svg (?:role|class="spark").*?</svg>', page(fleet, address))

    with ThreadPoolExecutor(5) as pool:
        assert list(pool.map(charts, addresses * 4)) == list(map(charts, addresses)) * 4


def test_the_pages_follow_what_other_processes_store_change_and_delete(site, tmp_path):
    db = site.db
    check_lists(site)
    load(db, [crash("new", "fresh", host="h9", time=day(9)), crash(0, "f0", "main", host="h5", host_from="flag")])
    check_lists(site)
    check_lists(site, "symbol = 'fresh'", q="fresh")
    assert "fresh" in page(site, "/hosts/h9")

    (old,) = column(db, "SELECT DISTINCT cluster_id FROM crashes WHERE symbol = 'f1'")
    lab.run("reclassify", "--db", db, "--rules", rules(tmp_path / "rules", {
        "labels/mine.rule": "priority: 1\nwhen: symbol = 'f1'\nsummary: Our own.\n"}))
    check_lists(site)
    assert "Our own." in page(site, page(site, f"/clusters/{old}", 303))

    (gone,) = column(db, "SELECT cluster_id FROM crashes WHERE symbol = 'fresh'")
    lab.run("delete", "--where", f"symbol = 'fresh' OR id = '{id_of(2)}'", "--db", db)
    load(db, [crash("newer", "other", host="h8", time=day(10))])
    check_lists(site)
    check_lists(site, "symbol = 'other'", q="other")
    check_lists(site, "0", q="fresh")
    assert "deleted" in page(site, f"/clusters/{gone}", 404)


def test_the_pages_catch_up_after_more_edits_than_the_log_keeps(site):
    check_lists(site)
    with contextlib.closing(sqlite3.connect(site.db, timeout=120)) as connection, connection:
        connection.execute("UPDATE crash SET host = NULL WHERE number = 1")
        connection.executemany("UPDATE crash SET cpu = ? WHERE number = 2", ([n % 8] for n in range(60000)))
        assert connection.execute("SELECT count(*), min(crash) FROM crash_edit").fetchone() == (50001, 2)
    check_lists(site)


def test_a_new_service_has_every_page_and_says_that_it_is_empty(db):
    with Service(db) as service:
        for path in "/", "/clusters", "/hosts?since=7d", "/labels", "/crashes?q=a&labels=a=b&tag=c":
            assert "no crashes yet" in page(service, path)
        assert "Every input was read" in page(service, "/gaps") and "Nothing matches" in page(service, "/search?q=a")


def test_a_finding_is_folded_once_its_cluster_is_dealt_with(fleet):
    (cluster,) = column(fleet.db, "SELECT DISTINCT cluster_id FROM crashes WHERE symbol = 'late'")
    prominent = re.compile("<article[^>]*><p[^>]*>[^<]*</p><h2>[^<]* late ")
    assert prominent.search(page(fleet, "/"))
    post(fleet, f"/clusters/{cluster}", state="resolved")
    text = page(fleet, "/")
    post(fleet, f"/clusters/{cluster}", state="open")
    assert not prominent.search(text) and re.search(" late [^<]*<span[^>]*>resolved</span></summary>", text)


def test_a_physical_host_has_the_crashes_of_its_guests_while_they_were_on_it(site):
    lab.run("import", "hosts", "-", "--db", site.db, input=f"""host,from,until,physical_host
h0,{day(0)},{day(3)},rack-1\nh0,{day(3)},,rack-2\nh1,{day(0)},,rack-1\nidle,{day(0)},,rack-2\n""")
    eventually(lambda: site.request("GET", "/hosts/rack-1").status == 200)
    assert set(re.findall('href="/crashes/([^"]*)"', page(site, "/hosts/rack-1"))) == set(map(id_of, (0, 1, 2, 3, 5)))
    assert ("idle", "0") in [(name, cells[0]) for name, cells in listed(site, "/hosts")]


def test_a_physical_host_counts_the_crashes_of_more_guests_than_it_lists(db):
    load(db, [crash(n, host=f"vm{n}", time=day(n + 0.5)) for n in range(30)])
    lab.run("import", "hosts", "-", "--db", db, input="host,from,until,physical_host\n" + "".join(
        f"vm{n},{day(n)},{day(n + 1)},rack\n" for n in range(30)))
    lab.run("hosts", "--db", db)
    with Service(db) as service:
        text = page(service, "/hosts/rack")
    assert "<dt>Crashes</dt><dd>30 " in text and "24 of 30" in text


def test_a_host_is_called_alive_only_on_the_inventorys_word(db):
    load(db, [crash(host, host=host, time=day(1)) for host in ("listed", "unlisted")])
    lab.run("import", "hosts", "-", "--db", db, input=f"host,from\nlisted,{day(0)}\n")
    lab.run("hosts", "--db", db)
    with Service(db) as service:
        assert "<dt>Alive</dt><dd>yes" in page(service, "/hosts/listed")
        assert "<dt>Alive" not in page(service, "/hosts/unlisted")


@pytest.mark.parametrize("arch, register", [("x86_64", "rsp"), ("aarch64", "sp")])
def test_the_red_zone_hangs_from_the_architectures_own_stack_pointer(db, arch, register):
    load(db, [crash(0, arch=arch, registers={register: "0x7ff0"}, red_zone=[{"offset": -8, "value": "0x1"}])])
    with Service(db) as service:
        assert f"{register} →live framesat 0x7ff0" in words(page(service, f"/crashes/{id_of(0)}"))


def test_the_runtimes_frames_are_folded_and_the_programs_are_not(db, core_of):
    lab.run("ingest", core_of("failed_assert"), "--db", db)
    with Service(db) as service:
        text = page(service, "/crashes/" + column(db, "SELECT id FROM crashes")[0])
    folded, rest = text.split("library frames", 1)[1].split("</details>", 1)
    assert "libc.so" in folded and "failed_assert" not in folded and ">failed_assert</code>" in rest


@pytest.mark.parametrize("flags, found", [((), 3), (("--redact",), 0)])
def test_redact_keeps_messages_and_words_of_memory_off_the_pages(db, flags, found):
    load(db, [sites.secretive_crash()])
    (cluster,) = column(db, "SELECT id FROM clusters")
    with Service(db, *flags) as service:
        paths = ["/", "/crashes", f"/crashes/{id_of('secret')}", f"/clusters/{cluster}", "/hosts/h1", "/study?where=1",
                 "/labels/return-to-garbage", *(f"{console}?q=SELECT+{what}" for console in ("/sql", "/sql.csv")
                                                for what in ("message+FROM+crashes", "*+FROM+red_zone"))]
        assert len(sites.secrets_in("".join(service.request("GET", path).text for path in paths))) == found


def test_the_overview_warns_of_a_source_that_stops_answering_and_gaps_has_the_rest(db, tmp_path):
    load(db, [crash(n, time=ago(hours=n), modules=[{"name": "libx.so", "build_id": "ab12", "symbols": "missing"},
                                                   {"name": f"lib{n}.so", "symbols": "names"}]) for n in (1, 30)])
    (cores := tmp_path / "cores").mkdir()
    (tmp_path / "core.1").write_bytes(b"\x7fELF\2\1\1" + bytes(9) + b"\4\0")
    lab.run("ingest", tmp_path / "core.1", "--db", db, status=1)
    with Service(db, cores, "--interval", "0.05") as service:
        text = eventually(lambda: words(page(service, "/")) if str(cores) in page(service, "/") else None)
        assert "Last good poll" in text and "may be missing" not in text and "1 in 24 h" in text
        gaps = words(page(service, "/gaps"))
        assert "core.1" + column(db, "SELECT reason FROM failures")[0] in gaps
        assert re.search("libx.soab12binary2.*lib1.sodebug info1", gaps, re.S)
        cores.rmdir()
        eventually(lambda: re.search(f"may be missing. {cores} does not answer; its last good poll was .*\\.",
                                     words(page(service, "/"))))
