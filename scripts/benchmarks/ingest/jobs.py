"""two jobs against one"""

import os
import subprocess
from pathlib import Path

from benchmarks import victims
from benchmarks.harness import EPICORE, ON_ONE_CPU, Bench

SMALL, LARGE, HEAP_MIB, RUNS = 10000, 16, 128, 5
# One job is two processes, and so uses part of a second CPU unless it is held to one.
WAYS = [((), 1), (ON_ONE_CPU, 1), ((), 2)]


def drop_from_cache(folder: Path) -> None:
    for core in folder.iterdir():
        with core.open("rb") as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def compare(bench: Bench, name: str, folder: Path, cached: bool = True) -> None:
    """The ways take turns, so that a slow minute of the machine falls on all alike. The best of each counts."""
    count, db = len(list(folder.iterdir())), bench.scratch / "jobs.db"
    subprocess.run(["sync", "--file-system", folder], check=True)

    def seconds(before: tuple[object, ...], jobs: int) -> float:
        if not cached:
            drop_from_cache(folder)
        cost = bench.measure(*before, EPICORE, "ingest", folder, "--jobs", jobs, "--db", db)
        bench.expect(db, victims.WITH_LINES, count)
        db.unlink()
        return cost.seconds

    runs = [[seconds(*way) for way in WAYS] for _ in range(RUNS)]
    one, held, two = (min(run[way] for run in runs) for way in range(len(WAYS)))
    bench.figure(name, f"{two:.2f} s: {one / two:.2f} times one job, {held / two:.2f} times one job on one CPU")


def run(bench: Bench) -> None:
    binary, small, large = victims.build(bench.scratch / "crash"), bench.scratch / "small", bench.scratch / "large"
    cores = victims.population(small, binary, SMALL)
    compare(bench, f"{SMALL} small cores, in the page cache", small)
    compare(bench, "  read from the disk", small, cached=False)
    subprocess.run(["zstd", "-q", "--rm", *cores], check=True)
    compare(bench, "  compressed with zstd", small)
    for number in range(LARGE):
        core = victims.dump(large / f"core.{number}", binary, "null_deref", "nested", 1, HEAP_MIB)
        subprocess.run(["zstd", "-1", "-q", "--rm", core], check=True)
    compare(bench, f"{LARGE} cores of {HEAP_MIB} MiB, zstd", large)
