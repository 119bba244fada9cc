"""Simulated fleets in databases. Each is made once in a run, and a topic gets a copy."""

import itertools
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from benchmarks.harness import Bench, Cost, warm
from benchmarks.server import Server
from simulation.fleet import ONE_OFFS, PROGRAMS, Fleet, weekly_build
from simulation.plants import eventful_fleet

PIECE = 1_000_000  # records in one file, which take 3 GB
WEEKS = range(-1, 9)


class Size(NamedTuple):
    hosts: int
    crashes: int
    one_offs: float = ONE_OFFS

    def __str__(self) -> str:
        return f"{self.crashes:,} crashes on {self.hosts:,} hosts"

    def simulate(self) -> Fleet:
        return eventful_fleet(1, *self)


USUAL, LARGE = Size(2_000, 100_000), Size(20_000, 1_000_000)
SCATTERED = Size(6_000, 300_000, 0.4)  # with a cluster for every two or three crashes


def pieces(fleet: Fleet, file: Path) -> Iterator[Path]:
    """Writes the file anew with each piece of the fleet's records, and removes it at the end."""
    lines = fleet.to_lines(full_size=True)
    for _ in range(0, len(fleet.crashes), PIECE):
        with file.open("w") as output:
            output.writelines(itertools.islice(lines, PIECE))
        yield file
    file.unlink()


def import_records(bench: Bench, records: Path, db: Path) -> Cost:
    warm(records)
    return bench.epicore("import", "crashes", records, "--db", db)


def import_inventory(bench: Bench, fleet: Fleet, db: Path) -> None:
    bench.epicore("import", "hosts", fleet.write_inventory(bench.scratch / "hosts.csv"), "--db", db)


def two_releases(week: int) -> str:
    return f"old=2.{week + 1}&new=2.{week + 2}"


def furnish(bench: Bench, db: Path) -> None:
    """Profiles, releases, statistics and the search index, so that no card is left out and no work is left over."""
    profile = bench.scratch / "cycles"
    profile.write_text("".join(f"main;common{n}::run {n + 1}\n" for n in range(500)))
    for program in PROGRAMS:
        bench.epicore("import", "profile", profile, "--program", program, "--db", db)
    with Server(db, bench.environment) as server:
        for week in WEEKS:
            builds = [weekly_build(program, week) for program in PROGRAMS]
            server.send("/api/v1/releases", {"release": f"2.{week + 1}", "build_ids": builds})
    bench.epicore("hosts", "--suspect", "--db", db)
    if not bench.rows("search", "SIGBUS", "--db", db):
        sys.exit("the search finds nothing")


def database(bench: Bench, size: Size) -> Path:
    name = f"{size.crashes}.db"
    original = bench.kept / name
    if not original.exists():
        fleet = size.simulate()
        import_inventory(bench, fleet, original)
        for piece in pieces(fleet, bench.scratch / "crashes.jsonl"):
            import_records(bench, piece, original)
        bench.expect(original, "SELECT count(*) FROM crashes", size.crashes)
        furnish(bench, original)
    return copy(original, bench.scratch / name)


def copy(db: Path, to: Path) -> Path:
    """Of a database that nothing has open."""
    shutil.copy(db, to)
    warm(to)
    return to
