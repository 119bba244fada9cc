"""The live pages in Chromium, under the service's content security policy."""

import re
from urllib.parse import quote, urlencode

import pytest

import lab
import sites
from records import column, crash, id_of, load
from service import FULL, TOKENS, Service, eventually
from sites import HOSTILE

pytestmark = pytest.mark.plain_only
chromium = sites.chromium


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    db = sites.make_fleet(tmp_path_factory.mktemp("fleet"))
    lab.run("hosts", "--db", db)
    with Service(db) as service:
        yield service


@pytest.fixture(scope="module")
def hostile(tmp_path_factory):
    db = sites.make_hostile(tmp_path_factory.mktemp("hostile"))
    for cluster in column(db, "SELECT id FROM clusters"):
        lab.run("triage", cluster, "--note", "</textarea>" + HOSTILE, "--db", db)
    lab.run("mark", HOSTILE, "drained", "--note", HOSTILE, "--db", db)
    lab.run("hosts", "--db", db)
    with Service(db) as service:
        yield service


def every_page(service, text, host):
    (first,) = lab.sql(service.db, "SELECT id, cluster_id, label FROM crashes LIMIT 1")
    queries = [("/crashes", dict.fromkeys(("q", "host", "program"), text)), ("/search", {"q": text}),
               ("/hosts/", {"key": host}), ("/sql", {"q": "SELECT host, * FROM crashes LIMIT 5"}),
               ("/study", {"where": "1"})]
    return ["/", "/releases",
            "/clusters", "/hosts", "/labels", "/crashes", "/gaps", f"/clusters/{first['cluster_id']}",
            f"/crashes/{first['id']}", f"/labels/{first['label']}", "/sign-in?next=/" + quote(text),
            *(f"{path}?{urlencode(query)}" for path, query in queries)]


def release_and_crash(service, folder, version):
    """Only the upload has the binary: the service cannot find it where the core says."""
    binary = lab.build("crash.c", folder / "leaf", f"{lab.FRAME_POINTERS} -Wl,--build-id=0x{version:040x}")
    core = lab.dump([binary, "null_deref"], folder / "core")
    service.api("PUT", f"/cores?host=node-{version}", core)
    service.api("PUT", "/symbols", binary.rename(folder / "released"))


def test_a_crash_is_uploaded_found_resolved_and_seen_to_regress(chromium, tmp_path):
    with Service(tmp_path / "team.db", env=TOKENS) as service:
        release_and_crash(service, tmp_path / "1", 1)
        eventually(lambda: column(service.db, "SELECT symbol FROM crashes") == ["null_deref"])

        chromium.open(service.url + "/clusters")
        chromium.type("a guess, and a wrong one", "[name=token]")
        chromium.enter()
        assert "not one of" in chromium.each("[role=alert]")[0]
        chromium.type(FULL, "[name=token]")
        chromium.enter()
        assert chromium.address == "/clusters"

        chromium.type("null_der", "main [type=search]")
        chromium.enter()
        chromium.click("a.signature", "null_deref")
        assert chromium.each(".stack code")[0] == "null_deref" and "crash.c:" in chromium.each(".stack li")[0]
        chromium.type("https://bugs.example/4711", "[name=ticket]")
        chromium.enter()
        chromium.click("button", "Resolve")
        assert chromium.each("header .state") == ["resolved"]
        chromium.click("nav a", "Clusters")
        assert chromium.each(".tabs a") == [
            "Unresolved 0", "Open 0", "Regressed 0", "Resolved 1", "Ignored 0", "All 1"]

        again = lab.dump([tmp_path / "1" / "released", "null_deref"], tmp_path / "core")
        service.api("PUT", "/cores?host=node-1", again)
        assert lab.sql(service.db, "SELECT state, crashes FROM clusters") == [{"state": "resolved", "crashes": 2}]

        release_and_crash(service, tmp_path / "2", 2)
        eventually(lambda: column(service.db, "SELECT state FROM clusters") == ["regressed"])
        chromium.click("nav a", "Overview")
        assert "Regressed" in chromium.each(".card h2")
        chromium.click("a.signature", "null_deref")
        assert chromium.each("header .state") == ["regressed"] and chromium.each("header .ticket") == ["#4711 ↗"]
        chromium.click(".alert a", "See that crash")
        assert chromium.each(".figures .name") == ["node-2"]
        assert chromium.evaluate("document.querySelector('[download]').href").endswith("/specimen")

        chromium.click("button", "Sign out")
        chromium.open(service.url + "/crashes")
        assert chromium.address == "/sign-in?next=%2Fcrashes"


def test_the_menus_headings_and_bars_keep_their_state_in_the_address(chromium, fleet):
    chromium.open(fleet.url + "/clusters")
    chromium.click(".drop a", "null-deref")
    chromium.click("th a", "Hosts")
    chromium.click("th a", "Hosts")
    chromium.evaluate("document.querySelector('.drop').open = true")
    chromium.type("2026-02-11", "[name=since]")
    chromium.enter()
    assert chromium.address == "/clusters?label=null-deref&sort=hosts&order=asc&since=2026-02-11&until="
    assert chromium.each(".drop summary") == ["Since 11 Feb 2026", "All programs", "null-deref", "All hosts"]
    assert chromium.each("a.signature b")[0] == "beta"
    chromium.click("nav a", "Crashes")
    assert chromium.address == "/crashes?since=2026-02-11&label=null-deref"
    bars = chromium.each(".curve a", "[e.getAttribute('href'), e.textContent]")
    chromium.open(fleet.url + bars[3][0])
    assert [len(chromium.each("tbody tr"))] == [int(count) for count in re.findall(r": (\d+) crash", bars[3][1])]


def test_a_cluster_can_be_found_and_ignored_by_keyboard_alone(chromium, fleet):
    chromium.open(fleet.url + "/clusters")
    chromium.press("Tab")
    assert chromium.focused("[e.textContent, e.getBoundingClientRect().x > 0]") == ["Skip to the content", True]
    chromium.press("/")
    chromium.type("site")
    chromium.enter()
    for key in "jjjkx":
        chromium.press(key)
    picked = chromium.focused("e.querySelector('b').textContent")
    assert picked == chromium.each("a.signature b")[1]
    for _ in range(60):
        if chromium.focused() != "Ignore":
            chromium.press("Tab")
    chromium.enter()
    assert chromium.address == "/clusters?q=site" and picked not in chromium.each("a.signature b")
    assert column(fleet.db, "SELECT signature FROM clusters WHERE state = 'ignored'") == [
        f"misaligned-stack: {picked} | main"]


def test_the_console_runs_on_control_enter_and_its_ids_lead_to_pages(chromium, fleet):
    chromium.open(fleet.url + "/sql")
    chromium.type("SELECT id\nFROM crashes WHERE number = 1", "textarea")
    chromium.enter(ctrl=True)
    chromium.click("td a", id_of(0))
    assert chromium.address == f"/crashes/{id_of(0)}"


def test_a_host_is_marked_and_cleared_from_its_page(chromium, fleet):
    chromium.open(fleet.url + "/hosts/h7")
    chromium.type("DIMM B2", "[name=note]")
    chromium.click("button", "Repaired")
    assert lab.sql(fleet.db, "SELECT host, mark, note FROM marks") == [
        {"host": "h7", "mark": "repaired", "note": "DIMM B2"}]
    assert "DIMM B2" in chromium.each(".mark")[0]
    chromium.click("button", "Yes, clear them all")
    assert chromium.each(".mark") == [] == column(fleet.db, "SELECT host FROM marks")


def test_hostile_names_stay_text_on_every_page_and_fit_a_phone(chromium, hostile):
    for path in every_page(hostile, HOSTILE, HOSTILE):
        chromium.open(hostile.url + path, 340)
        assert chromium.each("script, img, [onerror], [src]", "e.getAttribute('src').slice(0, 8)") == ["/assets/"]
        assert chromium.complaints() == [] == chromium.overflowing(), path
        requests = [event["request"]["url"] for event in chromium.seen("Network.requestWillBeSent")]
        assert all(url.startswith((hostile.url, "data:")) for url in requests)
        shown = "".join(chromium.each("body, input", "e.value ?? e.textContent"))
        assert "<script>alert(1)</script>" in shown or path.startswith(
            ("/gaps", "/labels", "/releases", "/sign-in")), path
        assert "\u202e" not in shown


NAMELESS = """!(e.type == 'hidden' || e.hidden || e.labels?.length || e.ariaLabel || e.matches('a, button') &&
                e.textContent.trim()) && e.outerHTML"""


def test_every_page_is_styled_under_the_policy_and_its_controls_have_names(chromium, fleet):
    for path in every_page(fleet, "a", "h0"):
        chromium.open(fleet.url + path, 900, "dark")
        assert chromium.complaints() == [] == chromium.overflowing(), path
        assert chromium.each("body", "getComputedStyle(e).backgroundColor") == ["rgb(19, 17, 25)"]
        assert list(filter(None, chromium.each("a, button, input, textarea", NAMELESS))) == [], path
        assert len(chromium.each("h1")) == 1


def test_a_running_query_shows_and_can_be_cancelled(chromium, db):
    with Service(db, "--sql-timeout", "10m") as service:
        chromium.open(service.url + "/sql")
        chromium.type("WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n",
                      "textarea")
        # DevTools cannot reach a page that is being left, so the page itself looks, and cancels.
        chromium.evaluate("""document.querySelector('.editor').requestSubmit();
            window.shown = !document.querySelector('.running').hidden;
            setTimeout(() => document.querySelector('.running button').click(), 500)""")
        eventually(lambda: chromium.evaluate("document.querySelector('.running').hidden"))
        assert chromium.evaluate("window.shown")
        eventually(lambda: "other quer" not in service.request("GET", "/sql").text)


END_IS_SHOWN = """{
    const range = new Range(), text = e.firstChild;
    range.setStart(text, text.length - 1);
    range.setEnd(text, text.length);
    return range.getBoundingClientRect().right <= e.getBoundingClientRect().right + 1}"""


def test_on_a_phone_a_name_shows_its_end_and_every_tab_is_in_view(chromium, db):
    load(db, [crash(verb, f"leaf::storage::DocumentTree::{verb}Document") for verb in ("update", "insert")])
    with Service(db) as service:
        chromium.open(service.url + "/clusters", 360)
        assert chromium.each("a.signature b", "e.scrollWidth > e.clientWidth") == [True, True]
        assert chromium.each("a.signature b", END_IS_SHOWN) == [True, True]
        assert chromium.each(".tabs a", "e.getBoundingClientRect().right <= 360") == [True] * 6
