"""The simulated fleets of tests/simulation/, loaded into a database."""

import sys

import lab

sys.path.append(str(lab.ROOT / "tests"))
from simulation import plants  # noqa: E402, F401
from simulation.fleet import Fleet, day_of, stamp  # noqa: E402, F401


def load(fleet, db, inventory=True):
    folder = db.with_suffix("")
    fleet.write(folder)
    if inventory:
        lab.run("import", "hosts", folder / "hosts.csv", "--db", db)
    lab.run("import", "crashes", folder / "crashes.jsonl", "--db", db)
    return db


def background():
    """A fleet with only bugs that have no cause."""
    fleet = Fleet(5, 300)
    fleet.add_background(600)
    return fleet


def hosts(db, *options):
    return lab.rows("hosts", "--db", db, *options)


def host(db, name, *options):
    (row,) = (row for row in hosts(db, *options) if row["host"] == name)
    return row


def cluster(db, symbol, *options):
    return next(row for row in lab.rows("clusters", "--db", db, *options) if row["symbol"] == symbol)


def causes(cohort):
    """Its factors, less those that only say which program it is."""
    return [(f["dimension"], f["value"]) for f in cohort["factors"] if f["dimension"] not in ("program", "build_id")]
