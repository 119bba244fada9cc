"""The static report: its files, and how they look in Chromium."""

import re

import pytest

import lab
import sites
from records import column, crash, load
from sites import day

chromium = sites.chromium


def report(db, folder, *options):
    lab.run("report", "--out", folder, "--db", db, *options)
    return folder


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    return report(sites.make_fleet(folder), folder / "out", "--cost-per-crash", "2")


@pytest.fixture(scope="module")
def hostile(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hostile")
    return report(sites.make_hostile(folder), folder / "out", "--limit", "5")


def open_cluster(chromium, folder, function):
    chromium.open(folder / "clusters.html")
    chromium.click("a.signature", function)


def broken_links(folder):
    return {(page.name, link) for page in folder.iterdir()
            for link in re.findall(r'href="([^"#][^"]*)"', page.read_text()) if not (folder / link).is_file()}


def test_there_is_a_page_for_each_cluster_label_host_and_recent_crash_and_no_link_is_broken(fleet, hostile):
    db = fleet.parent / "fleet.db"
    expected = column(db, """SELECT 'cluster-' || id FROM clusters UNION SELECT 'label-' || label FROM crashes
                             UNION SELECT 'host-' || host FROM crashes""")
    newest = column(db, "SELECT 'crash-' || id FROM crashes ORDER BY time DESC LIMIT 300")
    assert {page.stem for page in fleet.iterdir()} == {
        "index", "clusters", "hosts", "labels", "crashes", "gaps", *expected, *newest}
    assert not broken_links(fleet) and not broken_links(hostile)


def test_any_host_name_gets_a_file_of_its_own_inside_the_folder(hostile):
    assert len({page.name.lower() for page in hostile.glob("host-*")}) == 5
    assert all(re.fullmatch(r"[a-z0-9.~_-]{1,100}", page.name) for page in hostile.iterdir())
    assert {path.name for path in hostile.parent.iterdir()} == {"out", "rules", "x.db", "x.jsonl"}


def test_the_limit_bounds_the_pages_and_keeps_the_suspect(fleet, tmp_path):
    small = report(fleet.parent / "fleet.db", tmp_path, "--limit", "2")
    assert 2 <= len(list(small.glob("cluster-*"))) <= 4 and 2 <= len(list(small.glob("host-*"))) <= 4
    assert (small / "host-h0.html").exists() and not broken_links(small)


def test_stale_pages_go_and_the_users_files_stay(db, tmp_path):
    load(db, [crash(0, host="typo", host_from="sidecar")])
    out = report(db, tmp_path / "out")
    own = {"notes.html": "<p>Mine", "host-mine.html": "<p>Mine",
           "host-saved.html": (out / "host-typo.html").read_text()}
    for name, text in own.items():
        (out / name).write_text(text)
    load(db, [crash(0, host="right", host_from="sidecar")])
    assert lab.rows("report", "--out", out, "--db", db) == [
        {"overview": f"{out}/index.html", "written": 10, "removed": 1}]
    assert (out / "host-right.html").exists() and not (out / "host-typo.html").exists()
    assert {name: (out / name).read_text() for name in own} == own


def test_a_users_file_is_never_replaced(db, tmp_path):
    load(db, [crash(0)])
    out = tmp_path / "site"
    out.mkdir()
    (out / "index.html").write_text("Our home page")
    done = lab.run("report", "--out", out, "--db", db, status=1)
    assert "index.html is not a page of an earlier report" in done.stderr
    assert [page.read_text() for page in out.iterdir()] == ["Our home page"]


@pytest.mark.parametrize("records, words", [
    ([], "no crashes yet"),
    ([{"id": "0"}], "too little data"),
    ([crash(n, time=day(n / 5000)) for n in range(3)], "Crashes per minute"),
    ([crash(n, time=day(n * 300)) for n in range(3)], "Crashes per week"),
    ([crash("wrong clock", time="1970-01-02"), *(crash(n, time=day(n)) for n in range(60))],
     "Without 1 crash whose time"),
], ids=["empty", "bare", "minutes", "years", "outlier"])
def test_odd_databases_give_sound_pages(db, tmp_path, records, words):
    load(db, records)
    out = report(db, tmp_path / "out")
    assert words in (out / "index.html").read_text()
    assert not [page for page in out.iterdir() if re.search(r"\b(nan|inf)\b|\(null\)", page.read_text())]


def test_the_overview_says_what_is_missing(db, tmp_path, core_of):
    (tmp_path / "core").write_bytes(core_of("null_deref").read_bytes()[:100])
    lab.run("ingest", tmp_path / "core", "--db", db, status=1)
    load(db, [crash(0, modules=[{"name": "libx.so", "symbols": "missing"}, {"name": "liby.so", "symbols": "names"}])])
    text = (report(db, tmp_path / "out") / "index.html").read_text()
    assert "1 input could not be read" in text and "host of 1 crash is unknown" in text
    assert "libx.so was not found for 1 crash" in text and "liby.so" not in text


@pytest.mark.parametrize("flags, found", [(("--show-memory",), 3), ((), 2), (("--redact",), 0)])
def test_redact_leaves_out_messages_and_words_of_memory_but_not_what_they_mean(db, tmp_path, flags, found):
    load(db, [sites.secretive_crash()])
    text = "".join(page.read_text() for page in report(db, tmp_path / "out", *flags).iterdir())
    assert len(sites.secrets_in(text)) == found
    assert "decode returned to a" in text and "decode+0x12" in text and "taken by ret" in text


def test_a_report_shows_decisions_and_has_no_forms(db, tmp_path):
    load(db, [crash(0)])
    (cluster,) = column(db, "SELECT id FROM clusters")
    lab.run("triage", cluster, "ignored", "--note", "The load test", "--ticket", "OPS-7", "--db", db)
    out = report(db, tmp_path / "out")
    assert all(words in (out / f"cluster-{cluster}.html").read_text() for words in (">ignored<", "load test", "OPS-7"))
    assert not [page for page in out.iterdir() if re.search("<(form|script|button)", page.read_text())]


def test_a_real_core_gets_its_stack_and_red_zone(db, tmp_path, core_of):
    lab.run("ingest", core_of("null_return_slot"), "--db", db)
    (page,) = report(db, tmp_path / "out").glob("cluster-*")
    for words in "null_return_slot returned to address", "update_document", "reconstructed", "taken by ret":
        assert words in page.read_text()


@pytest.mark.plain_only
def test_the_overview_leads_to_the_suspect_and_its_cpu(chromium, fleet):
    chromium.open(fleet / "index.html")
    assert chromium.each(".figures dd", "e.firstChild.textContent.trim()") == ["639", "14", "40", "1", "1,278"]
    assert "h0" in chromium.each(".finding.hardware h2")[0]
    assert sum(int(re.search(r": (\d+) crash", title)[1]) for title in chromium.each(".curve title")) == 639
    assert chromium.each(".map .who")[0] == "h0ended, was suspect"
    assert chromium.each(".shares .number")[:4] == ["47%", "10%", "16%", "90%"]
    chromium.click(".finding.hardware a", "h0")
    assert chromium.each(".finding h2") == ["This host has ended, and its hardware was suspect"]
    assert chromium.each(".cpu", "e.classList.contains('suspect')") == [cpu == 5 for cpu in range(16)]


@pytest.mark.plain_only
def test_a_cluster_shows_its_stack_red_zone_and_spread(chromium, fleet):
    open_cluster(chromium, fleet, "decode")
    assert chromium.each(".stack code") == ["decode", "scan", "main", "stale"]
    assert chromium.each(".stack .badge") == [
        "just returned", "signature", "reconstructed", "signature", "cfi", "scan"]
    assert chromium.each(".word") == ["live frames", "0x0", "0x5511", "0x7", "the same"]
    assert chromium.each(".word.popped") == ["0x0"]
    assert {"Hosts", "CPU models", "Logical CPUs", "Symbols", "region"} <= set(
        chromium.each(".group h3", "e.firstChild.textContent.trim()"))


@pytest.mark.plain_only
def test_the_onset_is_drawn_where_the_crashes_start(chromium, fleet):
    open_cluster(chromium, fleet, "late")
    (onset,), bars = (chromium.each(shape, "e.getBoundingClientRect().x") for shape in (".marker line", ".bar"))
    assert abs(onset - bars[0]) < 2 * (bars[-1] - bars[0]) / 19


@pytest.mark.plain_only
def test_the_forest_plot_puts_the_cause_first_and_right_of_unity(chromium, fleet):
    open_cluster(chromium, fleet, "vector")
    assert chromium.each(".factor b")[0] == "old"
    unity, interval = (chromium.each(shape, "e.getBoundingClientRect().x")[0] for shape in (".unity", ".estimate line"))
    assert interval > unity


@pytest.mark.plain_only
def test_the_flame_graphs_widths_are_shares_of_crashes(chromium, fleet):
    chromium.open(fleet / "label-null-deref.html")
    widths = dict(chromium.each(".flame svg svg", "[e.firstChild.textContent.split(':')[0], e.getAttribute('width')]"))
    assert widths == {"main": "100.00%", "serve": "83.33%", "alpha": "62.50%", "beta": "20.83%", "late": "16.67%"}


def test_the_flame_graph_has_the_function_that_a_crash_returned_from(db, tmp_path):
    load(db, [crash(0, returned_from="decode"), crash(1), crash(2), crash(3)])
    page = (report(db, tmp_path / "out") / "label-null-deref.html").read_text()
    assert re.search(r'width="25.00%"[^>]*><title>decode: ', page)


@pytest.mark.plain_only
def test_a_see_also_links_clusters_both_ways(chromium, fleet):
    open_cluster(chromium, fleet, "alpha")
    assert "Seen for sure." in chromium.each("aside p")
    for function in "beta", "alpha":
        assert chromium.each("td a.signature b") == [function]
        chromium.click("td a.signature", function)


@pytest.mark.plain_only
def test_hostile_names_stay_text_and_nothing_is_fetched(chromium, hostile):
    kinds = {page.name.partition("-")[0]: page for page in sorted(hostile.iterdir())}
    for page in {*kinds.values(), *hostile.glob("host--*")}:
        chromium.open(page)
        assert chromium.each("script, img, [onerror], [src]") == []
        assert [event["request"]["url"] for event in chromium.seen("Network.requestWillBeSent")] == [page.as_uri()]
        assert not chromium.complaints()
        text = chromium.evaluate("document.body.textContent")
        assert "<script>alert(1)</script>" in text or page.stem in ("gaps", "labels")
        assert "\u202e" not in text


@pytest.mark.plain_only
@pytest.mark.parametrize("width", [340, 900])
def test_nothing_sticks_out_of_a_narrow_screen(chromium, fleet, hostile, width):
    pages = [fleet / f"{name}.html" for name in ("index", "clusters", "hosts", "host-h0", "label-illegal-instruction")]
    for page in *pages, *(min(hostile.glob(f"{kind}*")) for kind in ("cluster-", "host--", "index", "hosts")):
        chromium.open(page, width)
        assert chromium.overflowing() == [], page.name


@pytest.mark.plain_only
def test_the_colours_follow_the_system(chromium, fleet):
    def brightness(scheme, part):
        chromium.open(fleet / "index.html", scheme=scheme)
        return sum(map(int, re.findall(r"\d+", chromium.each("body", f"getComputedStyle(e).{part}")[0])))

    assert brightness("dark", "backgroundColor") < 150 < 600 < brightness("dark", "color")
    assert brightness("light", "color") < 150 < 600 < brightness("light", "backgroundColor")
