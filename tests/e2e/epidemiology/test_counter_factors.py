"""Counters as factors, and the charts of them."""

import browser
import fleets
import history
import lab
import pytest
import records
from simulation.counters import AVAILABLE, DECOYS, DROPS, MEMORY, NOTICES, TRAFFIC, CounterFleet

CAUSES = {"starved": MEMORY, "congested": NOTICES, "dropping": DROPS, "leaking": AVAILABLE}


@pytest.fixture(scope="module")
def counted(tmp_path_factory):
    folder, fleet = tmp_path_factory.mktemp("counters"), CounterFleet(0, 12, 2880)
    for symbol, times in zip(CAUSES, (8, 8, 50, 0.1)):
        fleet.add_follower(symbol, CAUSES[symbol], 24, times=times)
    for (host, metric, minute), times in list(fleet.boosts.items()):
        if metric == NOTICES and minute % 8:  # congestion mostly comes with traffic
            fleet.boosts[host, TRAFFIC, minute] = times / 2
    fleet.add_decoys(30)
    fleet.write(folder)
    for kind in "crashes", "samples":
        lab.run("import", kind, folder / f"{kind}.jsonl", "--db", folder / "fleet.db")
    return folder / "fleet.db"


def metrics(cohort):
    return [(f["value"], f["travels_with"]) for f in cohort["factors"] if f["dimension"] == "metric"]


def test_each_cause_is_found_and_no_decoy_gets_one(counted):
    found = {row["symbol"]: metrics(row) for row in lab.rows("clusters", "--db", counted)}
    assert found.pop("congested") == [(NOTICES, None), (TRAFFIC, f"metric={NOTICES}")]
    assert found == {symbol: [] for symbol in DECOYS} | {
        symbol: [(metric, None)] for symbol, metric in CAUSES.items() if symbol != "congested"}
    assert {row["verdict"] for row in fleets.hosts(counted)} == {"ok"}


def test_a_factor_is_told_in_words_in_sql_and_in_a_study(counted):
    cluster = fleets.cluster(counted, "leaking")
    (factor,) = cluster["factors"]
    assert (cluster["pattern"], factor["direction"], factor["baseline"]) == ("factor", "low", "same host")
    assert factor["interval"][0] > 10 and factor["q"] <= 0.01 and factor["rate"] < factor["usual"] / 5
    assert "It follows low available memory" in cluster["finding"]
    assert records.column(counted, f"SELECT value FROM factors WHERE cluster_id = '{cluster['id']}'") == [AVAILABLE]
    assert metrics(lab.rows("study", "--where", "symbol = 'starved'", "--db", counted)[0]) == [(MEMORY, None)]
    assert "starved follows memory pressure (full)" in lab.run("clusters", "--db", counted).stdout


def test_a_stretch_cut_short_by_a_reboot_makes_no_ordinary_event_extreme(db):
    """One drop in every five minutes, before each crash too."""
    history.load(db, [history.sample(60 * n, {DROPS: n // 5}, boot_id=str((n + 2) // 180)) for n in range(3600)])
    records.load(db, [records.crash(n, host="a", time=history.at(60 * (180 * n + 1.5))) for n in range(1, 20)])
    assert lab.rows("clusters", "--db", db)[0]["factors"] == []
    assert records.column(db, "SELECT count(*) FROM crash_rates WHERE rate > usual_high") == [19]


def test_a_cluster_is_overlaid_at_time_zero_and_a_loop_only_once(counted):
    def overlay(symbol):
        return lab.rows("show", fleets.cluster(counted, symbol)["id"], "--db", counted)[0]["history"]

    first = overlay("congested")[0]
    assert first["metric"] == NOTICES and first["stands_out"] and first["crashes"] > 18
    assert min(first["levels"][52:58]) > 3 * first["usual"] > max(first["levels"][:45])
    assert {(strip["crashes"], strip["stands_out"]) for strip in overlay("loops")} == {(1, False)}


@pytest.mark.plain_only
def test_the_charts_show_the_rise_before_the_crash_on_any_screen(counted, tmp_path):
    lab.run("report", "--out", tmp_path / "report", "--db", counted)
    (path,) = (tmp_path / "report").glob(f"cluster-{fleets.cluster(counted, 'starved')['id']}*")
    with browser.start(tmp_path / "profile") as chromium:
        for width in 1440, 390:
            chromium.open(path, width)
            assert chromium.each(".history figcaption > span") == ["memory pressure (full)", "I/O pressure (some)"]
            median, usual, plot = (chromium.each(f".unusual {part}", "e.getBoundingClientRect().toJSON()")[0]
                                   for part in (".median", ".usual", "> svg"))
            assert plot["top"] <= median["top"] < usual["top"] - 20 and plot["right"] < width


def test_a_series_name_stays_text(db, tmp_path):
    name = 'x_total{a="<script>\x1b[2J"}'
    history.load(db, [history.sample(60 * n, {name: n}) for n in range(40)])
    records.load(db, [records.crash(1, host="a", time=history.at(2000))])
    assert "<script>\\x1b[2J" in lab.run("show", records.id_of(1), "--db", db).stdout
    lab.run("report", "--out", tmp_path / "report", "--db", db)
    (page,) = (path.read_text() for path in (tmp_path / "report").glob("crash-*"))
    assert "x total, &lt;script&gt;" in page and '"<script>' not in page


def test_a_negative_gauge_is_shown_without_an_exponent(db):
    history.load(db, [history.sample(60 * n, {"offset": 700 if 190 <= n <= 200 else -250}) for n in range(300)])
    records.load(db, [records.crash(1, host="a", time=history.at(12000))])
    assert "-250  offset" in lab.run("show", records.id_of(1), "--db", db).stdout


def test_one_sample_at_the_crash_gives_the_kernels_averages(db):
    history.load(db, [history.sample(0.7, {"node_pressure_memory_stalled_avg10_ratio": 0.42, MEMORY: 5})])
    records.load(db, [records.crash(1, host="a", time=history.at(0))])
    assert "42%  memory pressure (full) avg10" in lab.run("show", records.id_of(1), "--db", db).stdout
