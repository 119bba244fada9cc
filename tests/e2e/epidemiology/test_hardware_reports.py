"""EDAC and machine-check counts as evidence against a host."""

import fleets
import history
import lab
from fleets import Fleet, stamp
from history import MEMORY

CORRECTED, UNCORRECTED = (f'node_edac_{kind}_errors_total{{controller="0"}}'
                          for kind in ("correctable", "uncorrectable"))


def reporting(db, **by_host):
    """For each host, a metric and its values, at one sample in ten minutes from day 30."""
    history.load(db, [{"host": host, "time": stamp(30 + n / 144), "metrics": {metric: value}}
                      for host, (metric, values) in by_host.items() for n, value in enumerate(values)])
    return {row["host"]: row for row in fleets.hosts(db)}


def test_the_hardwares_own_reports_are_weighed_by_kind(db):
    hosts = reporting(db, few=(CORRECTED, [0, 1, 3]), backlog=(CORRECTED, [9000] * 300),
                      many=(CORRECTED, range(0, 500, 20)), once=(UNCORRECTED, [0, 1, 1, 0, 1, 1] + [2] * 300),
                      reset=(UNCORRECTED, [0] + [1] * 200 + [0] * 9),
                      again=(UNCORRECTED, [0] + [1] * 200 + [2]), checked=("node_mce_exceptions_total", [0, 64]),
                      starved=(MEMORY, range(0, 90000, 590)))
    assert {name: row["verdict"] for name, row in hosts.items()} == {
        "few": "ok", "backlog": "ok", "many": "watch", "once": "watch", "reset": "watch", "again": "suspect",
        "checked": "watch"}
    assert hosts["once"]["hardware_errors"] == {"corrected": 0, "uncorrected": 2, "machine_checks": 0}
    assert "480 corrected errors since 2025-03-31" in " ".join(hosts["many"]["reasons"])
    lab.run("mark", "again", "repaired", "--db", db)
    assert fleets.host(db, "again")["verdict"] == "ok"


def test_reported_errors_convict_where_crashes_alone_fall_short(db):
    fleet = Fleet(0, 300)
    reported, silent = fleet.take("bad memory"), fleet.take("unlucky")
    for host in reported, silent:
        host.cpus, host.load, host.pinned = 24, 0.5, None
        for day in 31, 33, 35:
            fleet.crash(host, "bad-access", day=day)
    fleet.add_background(600)
    assert fleets.host(fleets.load(fleet, db), reported.name)["verdict"] != "suspect"
    hosts = reporting(db, **{reported.name: (CORRECTED, range(0, 500, 20))})
    assert [name for name, row in hosts.items() if row["verdict"] == "suspect"] == [reported.name]


def test_an_error_that_edac_and_the_interrupts_both_count_is_counted_once(db):
    history.load(db, [{"host": "a", "time": stamp(30 + n / 144), "metrics": {
        CORRECTED: 10 * min(n, 6), "node_mce_threshold_interrupts_total": 60 * (n > 7)}} for n in range(12)])
    row = fleets.host(db, "a")
    assert (row["verdict"], row["hardware_errors"]["corrected"]) == ("ok", 60)
