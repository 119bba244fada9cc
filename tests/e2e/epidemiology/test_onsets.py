"""Onsets, and what only looks like one."""

import fleets
import lab
import pytest
import records
from fleets import Fleet, background, day_of, plants


@pytest.mark.parametrize("inventory", [True, False])
def test_a_fleet_that_grows_has_no_onset(db, inventory):
    fleet = Fleet(1, 60, churn=0)
    for _ in range(300):
        fleet.add_host(40, 60)
    fleet.add_background(1000)
    assert fleets.cluster(fleets.load(fleet, db, inventory), "common0::run")["onset"] is None


def test_a_stray_old_core_does_not_give_every_cluster_an_onset(db):
    fleet = Fleet(1, 60, churn=0)
    fleet.add_background(600)
    for host in fleet.hosts:
        host.first = -500
    fleet.crash(fleet.hosts[0], "abort", day=-400)
    assert not any(row["onset"] for row in lab.rows("clusters", "--db", fleets.load(fleet, db)))


def test_a_clock_that_was_never_set_gives_a_small_fleet_no_onset(db):
    times = [fleets.stamp(day) for day in range(30)] + ["1970-01-01T00:05:00Z", "1970-01-02T00:00:00Z"]
    records.load(db, [records.crash(n, host=f"h{n % 9}", time=time) for n, time in enumerate(times)])
    assert fleets.cluster(db, "parse")["onset"] is None


def test_a_crash_dated_in_the_future_changes_no_other_clusters_factors_or_onset(db):
    def results():
        return {row["id"]: (fleets.causes(row), row["onset"], row["step"] and row["step"]["until"])
                for row in lab.rows("clusters", "--db", db) if row["symbol"] != "parse"}

    fleet = background()
    plants.add_caused_bugs(fleet, 120)
    fleets.load(fleet, db)
    before = results()
    records.load(db, [records.crash("stray", host=fleet.hosts[0].name, time="2198-01-01T00:00:00Z")])
    assert results() == before and fleets.cluster(db, "parse")["last_seen"] == "2198-01-01T00:00:00Z"


@pytest.mark.parametrize("others", [500, 6000])
def test_a_cluster_keeps_its_onset_when_one_of_its_own_crashes_is_dated_in_the_future(db, others):
    fleet = Fleet(1, 200)
    fleet.add_background(others)
    plants.add_caused_bugs(fleet, 100)
    fleet.crash(fleet.hosts[0], "null-deref", "by_step", program="gateway", day=60_000)
    step = fleets.cluster(fleets.load(fleet, db), "by_step")
    assert day_of(step["onset"]) == pytest.approx(36, abs=2) and step["step"]["until"] is None


def test_an_outbreak_that_ended_names_the_library_that_came_with_it(db):
    fleet = background()
    for number, host in enumerate(fleet.hosts[:45]):
        day = 20 + number / 10 if number < 40 else number * 37 % 60
        fleet.crash(host, "abort", "inflate", day=day, program="index")
    records.load(db, [record | {"build_id": "ab" * 20, "modules": [
        {"name": "libz.so.1", "version": "1.3" if 20 <= day_of(record["time"]) < 24 else "1.2"}]}
        for record in fleet.to_records()])
    cluster = fleets.cluster(db, "inflate")
    assert day_of(cluster["onset"]) == 20 and abs(day_of(cluster["step"]["until"]) - 24) < 0.5
    assert cluster["step"]["arrived"] == [{"dimension": "module", "value": "libz.so.1 1.3"}]
