"""When the stored statistics are computed again, and where they are kept."""

import contextlib
import os
import sqlite3
import subprocess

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
