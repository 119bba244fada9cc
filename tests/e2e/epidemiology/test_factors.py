"""Factors, slices and costs, on simulated fleets."""

import fleets
import lab
import pytest
import records
from fleets import Fleet, background, day_of, plants, stamp


@pytest.fixture(scope="module", params=[True, False], ids=["inventory", "other crashes"])
def caused(request, tmp_path_factory):
    """A database with bugs that have causes, and its baseline."""
    fleet = Fleet(3, 300)
    plants.add_caused_bugs(fleet, 120)
    fleet.add_background(1500)
    db = fleets.load(fleet, tmp_path_factory.mktemp("caused") / "fleet.db", request.param)
    return db, "inventory" if request.param else "other crashes"


def test_a_cause_ranks_above_what_travels_with_it(caused):
    db, baseline = caused
    for symbol, cause, companion in [("by_model", ("cpu_model", "Icelake"), ("zone", "sin-1")),
                                     ("by_zone", ("zone", "sin-1"), ("cpu_model", "Icelake"))]:
        cluster = fleets.cluster(db, symbol)
        first, *followers, last = cluster["factors"]
        assert (first["dimension"], first["value"], last["dimension"]) == (*cause, "program")
        assert first["interval"][0] < 20 < first["interval"][1] and first["q"] < 1e-6
        assert (first["baseline"], first["travels_with"]) == (baseline, None)
        if followers or baseline == "inventory":
            assert fleets.causes(cluster) == [cause, companion] and followers[0]["travels_with"] == "=".join(cause)


def test_an_onset_names_the_build_that_came_with_it(caused):
    cluster = fleets.cluster(caused[0], "by_step")
    build = Fleet.build_at("gateway", 38, Fleet(0, 1).hosts[0])
    assert abs(day_of(cluster["onset"]) - 36) < 2 and cluster["step"]["until"] is None
    assert cluster["step"]["arrived"] == [{"dimension": "build_id", "value": build}]
    assert cluster["factors"][0]["value"] == build and build in cluster["finding"]


def test_bugs_without_a_cause_get_none(caused):
    plain = [row for row in lab.rows("clusters", "--db", caused[0]) if row["symbol"].startswith("common")]
    assert len(plain) > 20 and not any(fleets.causes(row) or row["onset"] for row in plain)


def test_a_study_and_a_label_agree_with_the_cluster(caused):
    db = caused[0]
    cluster = fleets.cluster(db, "by_model")
    (study,) = lab.rows("study", "--where", "symbol = 'by_model' -- the old CPUs?", "--db", db)
    (label,) = (row for row in lab.rows("clusters", "--by", "label", "--db", db) if row["label"] == cluster["label"])
    assert study["factors"] == label["factors"] == cluster["factors"]
    assert study["clusters"][0]["id"] == cluster["id"] and study["top_hosts"][0]["verdict"] == "ok"
    assert "cpu_model=Icelake" in lab.run("study", "--where", "symbol = 'by_model'", "--db", db).stdout
    assert lab.rows("study", "--where", "0", "--db", db)[0]["crashes"] == 0
    assert "no such column" in lab.run("study", "--where", "colour = 1", "--db", db, status=1).stderr


@pytest.mark.parametrize("key", ["label", "symbol", "host", "cpu", "cpu_model", "build_id", "zone"])
def test_slices_count_as_sql_does(caused, key):
    column = "(SELECT value FROM labels WHERE crash_id = crashes.id)" if key == "zone" else key
    db, since, until = caused[0], stamp(10), stamp(20)
    expected = lab.sql(db, f"SELECT {column} AS value, count(*) AS n FROM crashes "
                           f"WHERE time >= '{since}' AND time < '{until}' GROUP BY 1")
    slices = lab.rows("clusters", "--by", key, "--since", since, "--until", until, "--db", db)
    assert {row[key]: row["crashes"] for row in slices} == {row["value"]: row["n"] for row in expected}
    assert key.upper() in lab.run("clusters", "--by", key, "--db", db).stdout


def test_an_unknown_key_is_refused(caused):
    assert "'colour'" in lab.run("clusters", "--by", "colour", "--db", caused[0], status=1).stderr


def test_a_host_that_weighs_nothing_and_crashes_like_the_others_is_no_factor(db):
    rows = "".join(f"h{n},{stamp(0)},{int(n > 0)}\n" for n in range(20))
    lab.run("import", "hosts", "-", "--db", db, input="host,from,weight\n" + rows)
    records.load(db, [records.crash(n, host=f"h{n % 20}", time=stamp(1 + n / 2)) for n in range(80)])
    assert fleets.cluster(db, "parse")["factors"] == []


def test_the_risk_ratio_is_the_ratio_of_rates_per_weighted_hour(db, tmp_path):
    rows = [f"h{n},{stamp(0)},{'a' if n < 50 else 'b'},{1 if n < 50 else 3}\n" for n in range(100)]
    (tmp_path / "hosts.csv").write_text("host,from,rack,weight\n" + "".join(rows))
    lab.run("import", "hosts", tmp_path / "hosts.csv", "--db", db)
    records.load(db, [records.crash(n, host=f"h{n}", time=stamp(n * 7 % 50)) for n in range(10, 60)])
    (factor,) = fleets.cluster(db, "parse")["factors"]
    assert (factor["dimension"], factor["value"], factor["crashes"], factor["expected"]) == ("rack", "a", 40, 12.5)
    assert factor["risk_ratio"] == pytest.approx((40 / 50) / (10 / 150))
    # From SciPy's binomtest(40, 50).proportion_ci(), as odds over the odds of 1 / 4.
    assert factor["interval"] == pytest.approx([5.8973, 26.9096], rel=1e-3)


def test_a_large_cluster_on_one_model_does_not_accuse_the_other(db, tmp_path):
    (tmp_path / "hosts.csv").write_text("host\n" + "".join(f"h{n}\n" for n in range(40)))
    lab.run("import", "hosts", tmp_path / "hosts.csv", "--db", db)
    places = [("everywhere", n % 40) for n in range(480)] + [("old_only", n % 8) for n in range(60)]
    records.load(db, [records.crash(n, symbol, host=f"h{host}", cpu_model="old" if host < 8 else "new",
                                    time=stamp(n * 7.3 % 60)) for n, (symbol, host) in enumerate(places)])
    assert fleets.causes(fleets.cluster(db, "everywhere")) == []
    assert fleets.causes(fleets.cluster(db, "old_only")) == [("cpu_model", "old")]


def test_a_crash_loop_is_one_observation(db):
    fleet = background()
    looping = fleet.take("loop")
    for number in range(300):
        fleet.crash(looping, "abort", "looped", day=50 + number / 500, program="index")
    for host in fleet.draw(30):
        fleet.crash(host, "abort", "looped", program="index")
    cluster = fleets.cluster(fleets.load(fleet, db), "looped")
    assert (cluster["crashes"], cluster["episodes"], cluster["onset"], fleets.causes(cluster)) == (330, 31, None, [])


def test_one_host_is_not_its_zone(db):
    fleet = background()
    host = fleet.take("misconfigured")
    for day in range(1, 60, 2):
        fleet.crash(host, "abort", "local", day=day, program="index")
    assert fleets.causes(fleets.cluster(fleets.load(fleet, db), "local")) == [("host", host.name)]


def test_host_age_is_a_dimension(db):
    fleet = background()
    for host in fleet.draw(40, risk=lambda host: host.first > 0):
        fleet.crash(host, "abort", "cold_cache", day=host.first + 0.2, program="index")
    cluster = fleets.cluster(fleets.load(fleet, db), "cold_cache")
    assert fleets.causes(cluster) == [("host_age", "under 1 day")] and cluster["factors"][0]["risk_ratio"] is None


def test_a_virtual_machine_that_moved_is_one_host(db):
    records.load(db, [records.crash(n, host="ab"[n % 2], time=stamp(n), labels={"physical_host": f"m{n // 2}"})
                      for n in range(6)])
    assert fleets.cluster(db, "parse")["hosts"] == 2


@pytest.mark.parametrize("local", [True, False])
def test_a_symbol_hides_two_populations_only_if_they_differ_in_place(db, local):
    fleet = background()
    for host in fleet.draw(60):
        fleet.crash(host, "return-to-null", "update")
    for host in fleet.draw(30, risk=lambda host: not local or host.zone == "ams-2"):
        fleet.crash(host, "bad-access", "update")
    fleets.load(fleet, db)
    (row,) = (row for row in lab.rows("clusters", "--by", "symbol", "--db", db) if row["symbol"] == "update")
    assert row["labels"] == {"return-to-null": 60, "bad-access": 30}
    assert row["split"] == fleets.cluster(db, "update")["split"]
    assert ("zone ams-2" in (row["split"] or "")) == local
    assert ("two populations" in lab.run("clusters", "--db", db).stdout) == local


def test_cost_ranks_clusters(db, tmp_path):
    records.load(db, [records.crash(n, "cheap", host="small") for n in range(3)]
                 + [records.crash(3, "dear", host="large")])
    assert "price" in lab.run("clusters", "--restart-time", "30m", "--db", db, status=1).stderr
    (tmp_path / "hosts.csv").write_text("host,Price per hour\nsmall,$0.50\nlarge,40\n")
    lab.run("import", "hosts", tmp_path / "hosts.csv", "--db", db)

    def costs(*options):
        return [(row["symbol"], row["cost"]) for row in lab.rows("clusters", "--db", db, *options)]
    assert costs("--cost-per-crash", 2) == [("cheap", 6), ("dear", 2)]
    assert costs("--restart-time", "30m") == [("dear", 20), ("cheap", 0.75)]
    assert costs("--restart-time", "30m", "--by", "symbol") == [("dear", 20), ("cheap", 0.75)]
    assert costs("--restart-time", "30m", "--cost-per-crash", 2, "--limit", 1) == [("dear", 22)]


def test_crashes_without_a_host_or_a_time_are_counted(db):
    records.load(db, [records.crash(n, **({"host": "h"} if n % 2 else {})) for n in range(12)])
    cluster = fleets.cluster(db, "parse")
    assert (cluster["crashes"], cluster["hosts"], cluster["first_seen"], cluster["factors"]) == (12, 1, None, [])
    slices = lab.rows("clusters", "--by", "host", "--db", db)
    assert {row["host"]: row["crashes"] for row in slices} == {"h": 6, None: 6}


def test_clusters_give_their_state_and_are_chosen_by_it(db):
    records.load(db, [records.crash(1, "f"), records.crash(2, "g")])
    chosen = fleets.cluster(db, "g")["id"]
    lab.run("triage", chosen, "resolved", "--note", "fixed in 1.2", "--db", db)
    assert [(row["id"], row["note"]) for row in lab.rows("clusters", "--state", "resolved", "--db", db)] == [
        (chosen, "fixed in 1.2")]
    assert "fixed in 1.2" in lab.run("show", chosen, "--db", db).stdout
    lab.run("clusters", "--state", "done", "--db", db, status=2)
