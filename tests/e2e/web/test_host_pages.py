"""The pages of hosts, from a flag to its repair."""

import re

import pytest

import fleets
import history
import lab
from fleets import Fleet, plants, stamp
from history import MEMORY
from live_pages import listed, page, words
from service import Service

DROPS = 'node_network_receive_drop_total{device="eth0"}'
CORRECTED = 'node_edac_correctable_errors_total{controller="0"}'


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    """Suspects named `running`, `drained` and `reused`, whose name a healthy machine now has; and `metal-bad`."""
    fleet = Fleet(0, 200)
    for name in "running", "drained", "reused":
        host = fleet.take(name, faulty=True)
        host.name, host.last = name, 50 if name == "reused" else 60
        for _ in range(12 if name == "reused" else 8):
            fleet.crash(host, "misaligned-stack", since=30)
    fleet.add_host(52, 60, "reused")
    plants.physical_host(fleet, 12)
    fleet.add_background(1000)
    db = fleets.load(fleet, tmp_path_factory.mktemp("hosts") / "fleet.db")
    history.load(db, [{"host": "running", "time": stamp(55 + n / 144),
                       "metrics": {MEMORY: 6 * n, DROPS: 1200 * (n > 200), CORRECTED: 7 * (n > 20)}}
                      for n in range(400)])
    for name in "drained", "metal-bad":
        assert "keeps its evidence" in lab.run("mark", name, "drained", "--db", db).stdout
    lab.run("hosts", "--db", db)
    with Service(db) as service:
        yield service


def lead(service, name):
    text = page(service, f"/hosts/{name}")
    return [words(each) for each in re.findall('<article class="finding lead.*?</article>', text)]


def test_suspects_that_still_run_come_first_and_marked_hosts_have_a_list(fleet):
    guests = {row["host"] for row in lab.sql(fleet.db, "SELECT host FROM hosts WHERE physical_host = 'metal-bad'")}
    suspects = [row[0] for row in listed(fleet, "/hosts", verdict="suspect")]
    assert suspects[:2] == ["running", "reused"] and set(suspects[2:]) == {"drained", *guests}
    assert {row[0] for row in listed(fleet, "/hosts", verdict="marked")} == {"drained", *guests}
    assert {row["host"] for row in fleet.get("/hosts?mark=any")["hosts"]} == {"drained", *guests}
    assert fleet.get("/hosts?mark=repaired")["hosts"] == []
    overview = words(page(fleet, "/"))
    assert "1 still running" in overview
    assert overview.index("running is probably faulty") < overview.index("reused has ended")
    assert "metal-bad was marked drained" in lead(fleet, min(guests))[0]


def test_a_drained_host_keeps_its_reasons_and_they_link_to_its_crashes(fleet):
    text = page(fleet, "/hosts/drained")
    assert "drained, was suspect" in text and "Nothing points" not in text
    cited = re.findall('href="/crashes/([0-9a-f]+)"', re.search('<article class="finding lead.*?</article>', text)[0])
    assert set(cited) == {row["id"] for row in lab.sql(
        fleet.db, "SELECT id FROM crashes WHERE host = 'drained' AND label = 'misaligned-stack'")}


def test_nothing_says_to_drain_the_successor_of_a_suspect(fleet):
    today, earlier = lead(fleet, "reused")
    assert "Nothing points" in today and "An earlier machine" in earlier and "Drain" not in today + earlier
    assert "That was an earlier machine of this name" in page(fleet, "/hosts", name="reused")


def test_a_hosts_page_shows_its_pressure_its_network_and_its_hardware_errors(fleet):
    text = words(page(fleet, "/hosts/running"))
    assert re.search(r"memory pressure \(full\)at most 1(\.0)?%", text) and re.search(r"eth0at most 2(\.0)?/s", text)
    assert re.search(r"Machine checks\D*25\D+2025700", text)


def test_a_report_accounts_for_the_hosts_that_it_does_not_list(fleet, tmp_path):
    lab.run("report", "--out", tmp_path, "--db", fleet.db)
    (idle,) = lab.sql(fleet.db, "SELECT count(*) AS n FROM (SELECT 1 FROM hosts GROUP BY host HAVING NOT sum(crashes))")
    assert f"also has {idle['n']} hosts without crashes" in (tmp_path / "hosts.html").read_text()


def test_the_hardware_card_names_the_machines_that_still_run(db):
    fleet = Fleet(0, 300)
    *ended, running = plants.succession(fleet, 10)
    running.last = fleet.days
    fleet.add_background(1000)
    rows = fleets.hosts(fleets.load(fleet, db))
    with Service(db) as service:
        overview = words(page(service, "/"))
    assert f"Still in service: {running.name}." in overview and all(host.name in overview for host in ended)
    assert f"since {min(row['since'] for row in rows if row['verdict'] == 'suspect')[:10]}" in overview
