"""the whole ingest of small cores, beside eu-stack and gdb"""

import itertools
import statistics
import subprocess
from pathlib import Path

from benchmarks import victims
from benchmarks.harness import EPICORE, ON_ONE_CPU, Bench, Cost

COUNT, RUNS = 10000, 5
NUMBERS = itertools.count()


def ingest(bench: Bench, folder: Path, *before: object) -> tuple[Cost, Path]:
    """The best of some runs with one job, each into a new database."""
    databases = [bench.scratch / f"{next(NUMBERS)}.db" for _ in range(RUNS)]
    best = min(bench.measure(*before, EPICORE, "ingest", folder, "--jobs", 1, "--db", db) for db in databases)
    for db in databases:
        bench.expect(db, victims.WITH_LINES, COUNT)
    return best, databases[0]


def compare_with_peers(bench: Bench, binary: Path, sample: list[Path], ours: float) -> None:
    peers = {"eu-stack -s -i": ["eu-stack", "-s", "-i", "-e", binary, "--core"],
             "eu-stack": ["eu-stack", "-e", binary, "--core"],
             "gdb -batch -ex bt": ["gdb", "-nx", "-batch", "-ex", "bt", binary]}
    for name, words in peers.items():
        theirs = statistics.mean(bench.measure(*words, core, check=False).seconds for core in sample)
        bench.figure(name, f"{theirs * 1e3:.1f} ms a core, {theirs / ours:.0f} times ours")
    alone = statistics.mean(bench.epicore("analyze", core).seconds for core in sample)
    bench.figure("epicore analyze, a process for each", f"{alone * 1e3:.1f} ms a core")


def run(bench: Bench) -> None:
    binary, folder = victims.build(bench.scratch / "crash"), bench.scratch / "cores"
    cores = victims.population(folder, binary, COUNT)
    subprocess.run(["sync", "--file-system", folder], check=True)
    one, db = ingest(bench, folder)
    bench.figure("ingest, one job", f"{one.seconds / COUNT * 1e6:.0f} us a core "
                 f"({one.cpu_seconds / COUNT * 1e6:.0f} us of CPU in both processes), {one.peak_mib:.0f} MiB")
    held = ingest(bench, folder, *ON_ONE_CPU)[0]
    bench.figure("  held to one CPU", f"{held.seconds / COUNT * 1e6:.0f} us a core")
    compare_with_peers(bench, binary, cores[:len(victims.SCENARIOS)], one.seconds / COUNT)
    again = bench.epicore("ingest", folder, "--db", db)
    bench.figure("the same folder again", f"{again.seconds / COUNT * 1e6:.0f} us a core")
    (kept,) = bench.rows("sql", "SELECT count(*) AS n, avg(bytes) AS bytes FROM specimens", "--db", db)
    bench.figure("specimens", f"{kept['n']} kept, {kept['bytes'] / 1024:.1f} KiB each")

    subprocess.run(["zstd", "-q", "--rm", *cores], check=True)
    subprocess.run(["sync", "--file-system", folder], check=True)
    one = ingest(bench, folder)[0]
    bench.figure("compressed with zstd, one job", f"{one.seconds / COUNT * 1e6:.0f} us a core")
