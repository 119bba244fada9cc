"""Host verdicts, on simulated fleets."""

import re

import fleets
import lab
import pytest
import records
from fleets import Fleet, day_of, plants, stamp


def quiet_fleet(seed=0, hosts=100):
    fleet = Fleet(seed, hosts)
    fleet.add_background(300)
    return fleet


def suspect_names(db, *options):
    return lab.run("hosts", "--suspect", "--db", db, *options).stdout.split()


@pytest.mark.parametrize("inventory", [True, False])
@pytest.mark.parametrize("seed", range(2))
def test_faulty_hosts_are_found_and_no_decoy_is(db, seed, inventory):
    fleet = plants.eventful_fleet(seed, 400, 2500)
    suspects = fleet.suspects(fleets.hosts(fleets.load(fleet, db, inventory)))
    assert [host.role for host in suspects if not host.faulty] == []
    # Only an inventory tells which hosts share a machine.
    wanted = {host for host in fleet.hosts if host.role in ("slipping stack pointer", "bad core")}
    assert suspects >= ({host for host in fleet.hosts if host.faulty} if inventory else wanted)


@pytest.mark.plain_only
@pytest.mark.parametrize("hosts, churn, inventory", [(5, 0, False), (40, 0.3, False), (200, 0.9, True)])
def test_healthy_fleets_are_not_accused(tmp_path, hosts, churn, inventory):
    for seed in range(12):
        fleet = Fleet(seed, hosts, churn=churn, spread=1)
        fleet.add_background(400)
        assert not fleet.suspects(fleets.hosts(fleets.load(fleet, tmp_path / f"{seed}.db", inventory))), seed


def test_faults_in_hot_code_are_found_and_poisoned_software_is_not_accused(db):
    fleet = Fleet(3, 400)
    plants.add_poison_decoys(fleet)
    fleet.add_background(2000)
    slips, wrong, siblings, flips = (plant(fleet, 12)[0] for plant in plants.HOT_FAULTS)
    kind, symbol, program = fleet.bugs[2]
    for day in 3, 11, 20:  # they show that the host does not pin that program
        fleet.crash(wrong, kind, symbol, day=day, cpu=day, program=program)
    rows = fleets.hosts(fleets.load(fleet, db))
    assert {row["host"]: row["cpu"] for row in rows if row["verdict"] == "suspect"} == {
        slips.name: slips.cpus - 1, wrong.name: wrong.cpus - 1, siblings.name: 5, flips.name: None}

    (row,) = (row for row in rows if row["host"] == wrong.name)
    counted, among = map(int, re.match(r"(\d+) of its (\d+) separate crashes since", row["reasons"][0]).groups())
    since = lab.sql(db, f"""SELECT id, cpu FROM (SELECT *, lag(time, 1, '2000-01-01') OVER (ORDER BY time) AS before
                                                 FROM crashes WHERE host = '{wrong.name}' AND symbol = '{symbol}')
                            WHERE time >= '{row['since']}' AND unixepoch(time) - unixepoch(before) > 3600""")
    assert f"at one site were on logical CPU {wrong.cpus - 1} of {wrong.cpus}" in row["reasons"][0]
    assert set(row["evidence"][0]) == {crash["id"] for crash in since if crash["cpu"] == wrong.cpus - 1}
    assert (counted, among) == (len(row["evidence"][0]), len(since))


def test_five_hosts_need_no_inventory(db):
    fleet = Fleet(0, 5, churn=0, spread=0)
    for host in fleet.hosts:
        host.cpus = 16
    (bad,) = plants.slipping(fleet, 8)
    fleet.add_background(80)
    assert suspect_names(fleets.load(fleet, db, inventory=False)) == [bad.name]


def test_too_little_data_is_said(db):
    records.load(db, [records.crash(n, f"f{n}", host="ab"[n % 2], time=stamp(n)) for n in range(6)])
    for row in fleets.hosts(db):
        assert (row["verdict"], row["too_little_data"]) == ("ok", True) and "too little data" in row["reasons"][0]
    assert "too little data" in lab.run("hosts", "--db", db).stdout


def test_a_verdict_names_the_cpu_the_start_and_the_next_step(db):
    fleet = quiet_fleet()
    (bad,) = plants.bad_core(fleet, 9)
    row = fleets.hosts(fleets.load(fleet, db))[0]
    assert (row["host"], row["verdict"], row["cpu"]) == (bad.name, "suspect", bad.cpus - 1)
    assert row["since"] == stamp(min(crash.day for crash in fleet.crashes[-9:]))
    assert f"logical CPU {bad.cpus - 1}" in row["reasons"][0] and f"Drain {bad.name}" in row["next_step"]
    assert lab.sql(db, "SELECT host, cpu, alive FROM hosts WHERE verdict = 'suspect'") == [
        {"host": bad.name, "cpu": bad.cpus - 1, "alive": 1}]


def test_pinned_software_is_no_bad_core(db):
    fleet = Fleet(0, 100)
    pinned = fleet.take("pinned")
    pinned.pinned, pinned.cpus, pinned.load = 2, 96, 10
    fleet.add_background(1500)
    row = fleets.host(fleets.load(fleet, db), pinned.name)
    assert row["rare_sites"] >= 10 and (row["verdict"], row["cpu"]) == ("ok", None)


def test_software_that_is_pinned_anew_is_no_bad_core(db):
    fleet = Fleet(0, 100)
    host = fleet.take("pinned anew")
    host.pinned, host.cpus, host.load = 2, 96, 10
    fleet.add_background(1500)
    fleet.crashes = [crash._replace(cpu=40) if crash.host is host and crash.day > 50 else crash
                     for crash in fleet.crashes]
    assert sum(crash.host is host and crash.cpu == 40 for crash in fleet.crashes) >= 20
    assert fleets.host(fleets.load(fleet, db), host.name)["verdict"] == "ok"


def test_one_machine_check_is_watched_and_several_are_suspect(db):
    fleet = quiet_fleet()
    once, often = fleet.take("once"), fleet.take("often")
    for number in range(4):
        fleet.crash(once, "machine-check", day=30)  # four processes touch one page
        fleet.crash(often, "machine-check", "scan", day=30 + number)
    fleets.load(fleet, db)
    assert [fleets.host(db, host.name)["verdict"] for host in (once, often)] == ["watch", "suspect"]


def test_a_succession_is_pooled_though_each_has_one_crash(db):
    fleet = quiet_fleet(hosts=300)
    guests = plants.succession(fleet, 5)
    rows = fleets.hosts(fleets.load(fleet, db))
    assert fleet.suspects(rows) == set(guests)
    assert {rows[0]["host"], *rows[0]["peers"]} == {guest.name for guest in guests}


def test_the_same_crashes_in_different_places_are_no_succession(db):
    fleet = quiet_fleet(hosts=300)
    for guest, zone in zip(plants.succession(fleet, 5), ["ams-1", "ams-2", "iad-1", "iad-2", "sin-1"]):
        guest.zone = zone
    assert not fleet.suspects(fleets.hosts(fleets.load(fleet, db)))


def test_a_physical_host_is_judged_whole(db):
    fleet = quiet_fleet(hosts=300)
    guests = plants.physical_host(fleet, 10)
    idle, gone = fleet.add_host(50, 60), fleet.add_host(0, 0.01)
    idle.physical = gone.physical = "metal-bad"
    fleets.load(fleet, db)
    assert set(suspect_names(db)) == {host.name for host in (*guests, idle)}
    assert suspect_names(db, "--physical") == ["metal-bad"]
    assert fleets.host(db, gone.name)["verdict"] == "ok"
    assert len(lab.rows("show", "metal-bad", "--db", db)) == 8

    lab.run("mark", guests[0].name, "drained", "--db", db)
    assert set(suspect_names(db)) == {host.name for host in (*guests[1:], idle)}
    lab.run("mark", "metal-bad", "repaired", "--db", db)
    assert suspect_names(db) == []


def test_crashes_can_name_their_physical_host(db):
    fleet = quiet_fleet(hosts=300)
    guests = plants.physical_host(fleet, 12)
    names = {guest.name for guest in guests}
    records.load(db, [record | {"labels": {"physical_host": "m7"} if record["host"] in names else {}}
                      for record in fleet.to_records()])
    assert suspect_names(db, "--physical") == ["m7"]


@pytest.mark.parametrize("successor_listed", [True, False])
def test_a_successor_does_not_inherit_a_verdict(db, successor_listed):
    fleet = quiet_fleet()
    (bad,) = plants.slipping(fleet, 0)
    bad.last = 40
    fleet.crashes = [crash for crash in fleet.crashes if crash.host is not bad]
    for _ in range(8):
        fleet.crash(bad, "misaligned-stack")
    successor = fleet.add_host(42, 60, bad.name)
    fleet.crash(successor, "null-deref", "common0::run")
    if not successor_listed:
        fleet.hosts.remove(successor)
    lives = lab.rows("show", bad.name, "--db", fleets.load(fleet, db))
    assert [(row["verdict"], row["alive"], row["crashes"]) for row in lives] == [("suspect", False, 8), ("ok", True, 1)]
    assert "Drain" not in lives[0]["next_step"]
    assert suspect_names(db) == []


@pytest.fixture
def two_suspects(db):
    fleet = quiet_fleet()
    names = [plants.slipping(fleet, 8)[0].name for _ in range(2)]
    fleets.load(fleet, db)
    return names


def test_past_max_no_name_is_printed(db, two_suspects):
    assert sorted(suspect_names(db, "--max", 2)) == two_suspects
    done = lab.run("hosts", "--suspect", "--max", 1, "--db", db, status=1)
    assert done.stdout == "" and "--max 1" in done.stderr
    lab.run("hosts", "--max", 1, "--db", db, status=2)


def test_a_name_that_a_script_could_misread_is_refused(db):
    fleet = quiet_fleet()
    plants.slipping(fleet, 8)[0].name = "a node-7"
    assert lab.run("hosts", "--suspect", "--db", fleets.load(fleet, db), status=1).stdout == ""
    assert fleets.hosts(db, "--suspect")[0]["host"] == "a node-7"


def test_a_window_bounds_the_evidence_and_leaves_the_snapshot_alone(db, two_suspects):
    assert suspect_names(db, "--until", stamp(30)) == suspect_names(db, "--since", stamp(59.9)) == []
    assert sorted(suspect_names(db, "--since", stamp(30))) == sorted(suspect_names(db)) == two_suspects


def test_a_marked_host_starts_afresh(db, two_suspects):
    first, second = two_suspects
    lab.run("mark", first, "repaired", "--time", stamp(60), "--note", "DIMM B2", "--db", db)
    row = fleets.host(db, first)
    assert (row["verdict"], row["mark"]) == ("ok", "repaired") and suspect_names(db) == [second]

    relapse = Fleet(1, 1, days=70, churn=0)
    relapse.hosts[0].name = first
    for number in range(8):
        relapse.crash(relapse.hosts[0], "misaligned-stack", f"later{number}", day=61 + number)
    records.load(db, [record | {"id": records.id_of(record["time"])} for record in relapse.to_records()])
    row = fleets.host(db, first)
    assert row["verdict"] == "suspect" and day_of(row["since"]) == 61

    lab.run("mark", first, "none", "--db", db)
    assert day_of(fleets.host(db, first)["since"]) < 60
    assert "no host is named" in lab.run("mark", "nobody", "drained", "--db", db, status=1).stderr


def test_a_drained_suspect_keeps_its_evidence_until_it_is_repaired(db, two_suspects):
    first, second = two_suspects
    before = fleets.host(db, first)
    lab.run("mark", first, "drained", "--db", db)
    (row,) = fleets.hosts(db, "--marked")
    assert (row["host"], row["verdict"], row["since"]) == (first, "drained", before["since"])
    assert row["evidence"][0] == before["evidence"][0] != [] and "Drain" not in row["next_step"]
    assert suspect_names(db) == [second] and "drained, was suspect" in lab.run("show", first, "--db", db).stdout

    lab.run("mark", second, "drained", "--time", stamp(31), "--db", db)
    assert suspect_names(db) == [second] and "has gone on crashing" in fleets.host(db, second)["reasons"][-1]
    lab.run("mark", first, "repaired", "--db", db)
    assert fleets.host(db, first)["verdict"] == "ok"


def test_crashes_in_ci_accuse_no_host_unless_asked_to(db):
    fleet = Fleet(0, 100)
    (runner,) = plants.slipping(fleet, 10)
    fleet.add_background(300)
    records.load(db, [record | {"labels": {"ci": "github"}} if record["host"] == runner.name else record
                      for record in fleet.to_records()])
    assert fleets.host(db, runner.name, "--with-ci")["verdict"] == "suspect"
    assert lab.rows("show", runner.name, "--with-ci", "--db", db)[0]["verdict"] == "suspect"
    assert runner.name not in {row["host"] for row in fleets.hosts(db)}
    assert "in CI; --with-ci" in lab.run("hosts", "--db", db).stdout
    (slips,) = (row for row in lab.rows("clusters", "--by", "label", "--db", db) if row["label"] == "misaligned-stack")
    assert slips["in_ci"] == 10 and "10 in CI." in slips["finding"] and slips["pattern"] != "hardware"
