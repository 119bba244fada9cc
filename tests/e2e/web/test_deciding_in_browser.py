"""Recording decisions in a real browser: nothing that is typed is lost, and nothing is done twice."""

import shutil
import ssl

import pytest

import browser
import lab
from blob_servers import free_port
from mock_server import certificate
from proxies import nginx
from records import column, crash, load
from service import FULL, TOKENS, Service

pytestmark = pytest.mark.plain_only
TOP = ("copy", "append", "add_row")


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    with browser.start(tmp_path_factory.mktemp("profile")) as started:
        started.call("Security.setIgnoreCertificateErrors", ignore=True)
        yield started


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    db = tmp_path_factory.mktemp("template") / "template.db"
    stacks = [(*TOP, "a"), (*TOP, "a"), (*TOP, "b"), ("peek", *TOP, "a"), ("other",)]
    load(db, [crash(number, *stack, host="web-1", build_id="aa", time=f"2026-03-0{number + 1}")
              for number, stack in enumerate(stacks)])
    return db, column(db, "SELECT id FROM clusters ORDER BY crashes DESC, signature DESC")


@pytest.fixture
def team(template, tmp_path, chromium):
    """Starts a service on three clusters, and gives it with the address of the largest."""
    services = []

    def start(*flags, **options):
        chromium.call("Network.clearBrowserCookies")
        services.append(Service(shutil.copy(template[0], tmp_path / "team.db"), *flags, **options).start())
        return services[0], f"/clusters/{template[1][0]}"

    yield start
    services[0].__exit__()


def decision(service, path):
    cluster = service.get(path)
    return cluster["state"], cluster["note"], cluster["ticket"]


def value(chromium, name):
    return chromium.each(f"[name={name}]", "e.value")[0]


def outcome(chromium):
    return chromium.each(".outcome.shown")


def middle_of(chromium, text):
    boxes = chromium.each(".button", "(b => [e.textContent, b.x + b.width / 2, b.y + b.height / 2])"
                                     "(e.getBoundingClientRect())")
    return next(box[1:] for box in boxes if box[0] == text)


def mouse_click(chromium, x, y, count):
    for kind in "mousePressed", "mouseReleased":
        chromium.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, button="left", clickCount=count)


def sign_in(chromium, name=None):
    if name:
        chromium.type(name, "[name=by]")
    chromium.type(FULL, "[name=token]")
    chromium.enter()


def test_any_button_saves_all_that_was_typed_and_says_so_only_when_it_did(team, chromium):
    service, path = team()
    chromium.open(service.url + path)
    for name, text in ("note", "two\nlines"), ("ticket", "see: this"), ("release", "2.4"), ("by", "Ana Ñ"):
        chromium.type(text, f"[name={name}]")
    chromium.click("button", "Resolve")
    assert "http(s) URL" in chromium.each(".refusal")[0] and outcome(chromium) == []
    assert (value(chromium, "note"), decision(service, path)) == ("two\nlines", ("open", None, None))
    chromium.type("OPS-1", "[name=ticket]")
    chromium.click("button", "Resolve")
    assert (outcome(chromium), decision(service, path)) == (["Saved"], ("resolved", "two\nlines", "OPS-1"))
    assert [(each["author"], each["summary"]) for each in service.get(path)["trail"]] == [
        ("Ana Ñ", "Resolved in release 2.4; wrote the note; set the ticket")]
    chromium.type("OPS-1", "[name=ticket]")
    chromium.enter()
    assert outcome(chromium) == ["Nothing changed"]

    chromium.type("half a thought", "[name=note]")
    chromium.click("button", "Undo")
    assert (decision(service, path), value(chromium, "note")) == (("open", None, None), "half a thought")
    chromium.click("button", "Save")
    assert "note has changed" in chromium.each(".refusal")[0]
    chromium.click("button", "Save")
    assert (decision(service, path)[1], service.get(path)["trail"][0]["author"]) == ("half a thought", "Ana Ñ")
    assert chromium.complaints() == []


def test_a_half_typed_duplicate_outlasts_another_forms_button(team, chromium):
    service, path = team()
    chromium.open(service.url + path)
    chromium.type("3f2a", "[data-keep][name=merge]")
    chromium.click("button", "Resolve")
    assert decision(service, path)[0] == "resolved" and chromium.each("[data-keep][name=merge]", "e.value") == ["3f2a"]


def test_a_stale_page_says_what_happened_and_keeps_what_was_typed(team, chromium):
    service, path = team()
    chromium.open(service.url + path)
    service.api("PATCH", path, {"state": "resolved", "note": "Ben's note", "by": "Ben"})
    load(service.db, [crash("again", *TOP, "a", build_id="bb", time="2026-04-01")])
    chromium.type("OPS-2", "[name=ticket]")
    chromium.click("button", "Resolve")
    (refusal,) = chromium.each(".refusal")
    assert all(word in refusal for word in ("Regressed", "Ben's note", "Ben,")) and outcome(chromium) == []
    assert decision(service, path) == ("regressed", "Ben's note", None)
    assert (value(chromium, "note"), value(chromium, "ticket")) == ("Ben's note", "OPS-2")
    chromium.click("button", "Save")
    assert decision(service, path) == ("regressed", "Ben's note", "OPS-2")

    chromium.open(service.url + "/clusters")
    chromium.evaluate("document.querySelector('.all').click()")
    service.api("PATCH", path, {"note": "later"})
    chromium.click("button", "Ignore")
    assert path[-12:] in chromium.each(".refusal")[0] and chromium.each("[name^=pick]", "e.checked") == [True] * 3
    assert service.sql("SELECT count(*) FROM clusters WHERE state = 'ignored'") == [[0]]


def test_a_page_whose_cluster_was_merged_away_shows_the_note_that_it_would_replace(team, template, chromium):
    service, path = team()
    service.api("PATCH", path, {"note": "Ben's note"})
    chromium.open(f"{service.url}/clusters/{template[1][1]}")
    service.api("POST", path + "/merge", {"clusters": [template[1][1]]})
    chromium.type("Ana's note", "[name=note]")
    chromium.click("button", "Save")
    assert "Ben's note" in chromium.each(".refusal")[0]
    assert (value(chromium, "note"), decision(service, path)[1]) == ("Ana's note", "Ben's note")
    chromium.type(f"{service.url}/clusters/{template[1][2]}?since=7d#saved", "input[name=merge]")
    chromium.enter()
    assert (service.get(path)["crashes"], decision(service, path)[1]) == (5, "Ben's note")
    assert value(chromium, "note") == "Ana's note"


@pytest.mark.parametrize("width", [1440, 390])
def test_a_second_click_does_nothing_and_the_buttons_keep_their_places(team, chromium, width):
    service, path = team()
    chromium.open(service.url + path, width)
    places = [middle_of(chromium, text) for text in ("Resolve", "Ignore", "Reopen")]
    assert chromium.each("[name=note]", "e.getBoundingClientRect().y")[0] - places[0][1] < 200
    for place, state in zip(places, ("resolved", "ignored")):
        chromium.events.clear()
        mouse_click(chromium, *place, 1)
        chromium.await_page()
        mouse_click(chromium, *place, 2)
        assert [middle_of(chromium, text) for text in ("Resolve", "Ignore", "Reopen")] == places
        assert decision(service, path)[0] == state
    assert len(service.get(path)["trail"]) == 2 and chromium.overflowing() == []


def test_enter_on_a_ticked_row_changes_nothing_and_one_key_reaches_the_buttons(team, chromium):
    service, path = team()
    chromium.open(service.url + "/clusters")
    chromium.evaluate("document.querySelector('[name^=pick]').focus()")
    for key in "x", "Enter", "j", "x", "b":
        chromium.press(key)
    assert (chromium.focused(), service.sql("SELECT count(*) FROM trail")) == ("Resolve", [[0]])
    chromium.type("Ana", "[name=by]")
    chromium.click("button", "Merge")
    assert (service.get(path)["crashes"], service.sql("SELECT DISTINCT author FROM trail")) == (4, [["Ana"]])


def test_a_suggested_duplicate_is_merged_and_a_cluster_is_split_and_both_are_undone(team, chromium):
    service, path = team()
    chromium.open(service.url + path)
    chromium.type("Ana", "[name=by]")
    for button, sizes in ("Merge here", [4, 1]), ("Undo", [3, 1, 1]), ("Split", [2, 1, 1, 1]), ("Undo", [3, 1, 1]):
        chromium.click("button", button)
        assert [size for size, in service.sql("SELECT crashes FROM clusters ORDER BY 1 DESC")] == sizes
        assert outcome(chromium) == ["Saved"]
        assert ("first undo the merge" in chromium.each("main")[0]) == (button == "Merge here")
    assert (chromium.address, service.sql("SELECT DISTINCT author FROM trail")) == (path, [["Ana"]])


def test_a_mark_outlasts_a_restart_of_the_service(team, chromium):
    service, _ = team()
    chromium.open(service.url + "/hosts/web-1")
    chromium.type("DIMM B2", "[name=note]")
    service.stop()
    service.start()
    chromium.click("button", "Repaired")
    assert "restart" in chromium.each(".refusal")[0] and value(chromium, "note") == "DIMM B2"
    chromium.click("button", "Repaired")
    assert (service.sql("SELECT mark, note FROM marks"), value(chromium, "note")) == ([["repaired", "DIMM B2"]], "")


def session_cookie(chromium):
    return next(each for each in chromium.call("Network.getCookies")["cookies"] if each["name"] == "epicore_session")


def test_over_tls_a_note_outlasts_its_sign_in_and_signing_out_ends_a_copy_of_the_cookie(team, chromium, tmp_path):
    cert, key = certificate(tmp_path)
    service, path = team("--cert", cert, "--key", key, env=TOKENS, tls=ssl.create_default_context(cafile=cert))
    chromium.open(service.url + path)
    sign_in(chromium, "Ana")
    chromium.type("typed before it ended", "[name=note]")
    chromium.call("Network.deleteCookies", name="epicore_session", url=service.url)
    chromium.click("button", "Ignore")
    chromium.type("wrong", "[name=token]")
    chromium.enter()
    assert "typed before it ended" in chromium.each("main")[0] and decision(service, path)[0] == "open"
    sign_in(chromium)
    assert (chromium.address, decision(service, path)) == (path, ("ignored", "typed before it ended", None))
    assert service.get(path)["trail"][0]["author"] == "Ana"

    cookie = session_cookie(chromium)
    copy = {"token": None, "headers": {"Cookie": f"epicore_session={cookie['value']}"}}
    assert cookie["secure"] and service.request("GET", path, **copy).status == 200
    chromium.click("button", "Sign out")
    assert service.request("GET", path, **copy).status == 303
    service.stop()
    service.start()
    assert service.request("GET", "/api/v1" + path, **copy).status == 401


def test_behind_nginx_the_proxy_names_the_author(team, chromium, tmp_path):
    port = free_port()
    url = f"https://127.0.0.1:{port}"
    service, path = team("--url", url, "--user-header", "X-Forwarded-User", env=TOKENS)
    with nginx(tmp_path / "proxy", port, service.url, directives="proxy_set_header X-Forwarded-User ana@example.org;"):
        chromium.open(url + path)
        sign_in(chromium)
        chromium.type("through the proxy", "[name=note]")
        chromium.click("button", "Resolve")
        assert (chromium.evaluate("location.href"), outcome(chromium)) == (url + path, ["Saved"])
        assert session_cookie(chromium)["secure"] and chromium.each("[name=by]") == [] and chromium.complaints() == []
    assert lab.sql(service.db, "SELECT author FROM trail") == [{"author": "ana@example.org"}]


def test_under_a_proxys_path_every_link_and_form_stays_under_it(team, chromium, crash_program, tmp_path):
    port = free_port()
    url = f"https://127.0.0.1:{port}/tools/epicore"
    service, path = team("--url", url, env=TOKENS)
    with nginx(tmp_path / "proxy", port, service.url, path="/tools/epicore"):
        chromium.open(url + path)
        sign_in(chromium)
        chromium.click("button", "Resolve")
        assert (chromium.evaluate("location.href"), outcome(chromium)) == (url + path, ["Saved"])
        values = chromium.evaluate("[...document.querySelectorAll('*')].flatMap(each => [...each.attributes])"
                                   ".filter(each => !['value', 'title'].includes(each.name)).map(each => each.value)")
        addresses = [value for value in values if value.startswith("/")]
        assert len(addresses) > 15 and all(address.startswith("/tools/epicore/") for address in addresses)
        assert session_cookie(chromium)["path"] == "/tools/epicore" and chromium.complaints() == []
        lab.run("symbols", "push", crash_program, "--server", url,
                env={**TOKENS, "CURL_CA_BUNDLE": tmp_path / "proxy" / "certificate.pem"})
    # A proxy may also pass the path on.
    assert service.request("GET", "/tools/epicore/api/v1" + path).json["url"] == url + path
