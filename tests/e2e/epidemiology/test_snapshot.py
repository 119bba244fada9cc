"""When the stored statistics are computed again, and where they are kept."""

import contextlib
import os
import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor

import fleets
import lab
import pytest
import records


@pytest.fixture
def suspect(db):
    fleet = fleets.Fleet(0, 100)
    fleet.add_background(300)
    (host,) = fleets.plants.slipping(fleet, 8)
    fleets.load(fleet, db)
    return host.name


def stored_snapshot(db):
    with contextlib.closing(sqlite3.connect(db)) as connection:
        return connection.execute("SELECT changes, json_extract(body, '$.crashes') FROM snapshot").fetchall()


def test_the_snapshot_is_refreshed_only_when_stale(db, suspect):
    assert stored_snapshot(db) == []
    fleets.hosts(db)
    ((changes, crashes),), contents = stored_snapshot(db), db.read_bytes()
    fleets.hosts(db)
    assert db.read_bytes() == contents
    records.load(db, [records.crash("one more")])
    assert stored_snapshot(db) == [(changes, crashes)]
    lab.run("clusters", "--db", db)
    assert stored_snapshot(db)[0][1] == crashes + 1


def test_a_read_only_database_still_gets_verdicts(db, suspect):
    db.chmod(0o444)
    # Root ignores the mode unless it gives up the right to.
    unprivileged = [lab.tool("setpriv"), "--bounding-set=-dac_override"] if os.getuid() == 0 else []
    for arguments in ["hosts", "--suspect"], ["sql", "SELECT host FROM hosts WHERE verdict = 'suspect'"]:
        done = subprocess.run(unprivileged + lab.command(*arguments, "--db", db), env=lab.environment(),
                              stdout=subprocess.PIPE, text=True, check=True)
        assert suspect in done.stdout.split()
    assert stored_snapshot(db) == []


def change(db, script):
    with contextlib.closing(sqlite3.connect(db)) as connection:
        connection.executescript(script)


def generations(db):
    with contextlib.closing(sqlite3.connect(db)) as connection:
        return connection.execute("SELECT place >> 32 FROM snapshot_host_row "
                                  "UNION SELECT place >> 32 FROM snapshot_cohort_row").fetchall()


def test_the_rows_of_a_killed_refresh_are_never_seen_and_go_with_the_next(db, suspect):
    before = fleets.hosts(db), lab.rows("clusters", "--db", db)
    change(db, """
        INSERT INTO snapshot_generation DEFAULT VALUES;
        INSERT INTO snapshot_host_row
            SELECT place + (1 << 32), host, NULL, NULL, 'suspect', 0, body FROM snapshot_host_row;
        INSERT INTO snapshot_cohort_row
            SELECT place + (1 << 32), cluster, key, 0, 0, body FROM snapshot_cohort_row""")
    assert (fleets.hosts(db), lab.rows("clusters", "--db", db)) == before
    assert lab.sql(db, "SELECT host FROM hosts WHERE verdict = 'suspect'") == [{"host": suspect}]
    records.load(db, [records.crash("one more")])
    lab.run("clusters", "--db", db)
    assert generations(db) == [(3,)]


def test_refreshes_at_once_all_see_a_whole_snapshot_and_leave_one(db, suspect):
    with ThreadPoolExecutor(4) as commands:
        listings = list(commands.map(lambda _: lab.rows("hosts", "--limit", "0", "--db", db), range(4)))
    assert listings == [listings[0]] * 4 and listings[0][0]["host"] == suspect and len(listings[0]) >= 100
    assert len(generations(db)) == 1


def test_a_large_table_with_gaps_in_its_numbers_is_read_whole(db):
    """From 20,000 numbers on, several threads read it in ranges."""
    for part, last in enumerate([2030, 4064, 50000, 0]):
        records.load(db, [records.crash(f"{part} {n}", host=f"host-{part}") for n in range(3 + part)])
        change(db, f"UPDATE sqlite_sequence SET seq = max(seq, {last}) WHERE name = 'crash'")
    counts = {row["host"]: row["crashes"] for row in lab.rows("clusters", "--by", "host", "--db", db)}
    assert counts == {f"host-{part}": 3 + part for part in range(4)}
