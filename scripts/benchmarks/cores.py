"""the whole ingest of small cores, beside eu-stack and gdb"""

import itertools
import statistics
import subprocess
from pathlib import Path

from benchmarks import victims
from benchmarks.harness import EPICORE, Bench, Cost

COUNT, RUNS = 10000, 3
NUMBERS = itertools.count()


def ingest(bench: Bench, folder: Path, jobs: int) -> tuple[Cost, Path]:
    """The best of some runs, each into a new database."""
    databases = [bench.scratch / f"{next(NUMBERS)}.db" for _ in range(RUNS)]
    best = min(bench.epicore("ingest", folder, "--jobs", jobs, "--db", db) for db in databases)
    for db in databases:
        bench.expect(db, victims.WITH_LINES, COUNT)
    return best, databases[0]


def compare_jobs(bench: Bench, folder: Path, one: Cost) -> None:
    """Two whole runs at once share nothing, so they show what the machine's second CPU can give at best."""
    bench.figure("  two jobs against one", f"{one.seconds / ingest(bench, folder, 2)[0].seconds:.2f} times")
    pair = '"$0" ingest "$1" --jobs 1 --db "$2.a" & "$0" ingest "$1" --jobs 1 --db "$2.b" && wait $!'
    both = min(bench.measure("sh", "-c", pair, EPICORE, folder, bench.scratch / str(next(NUMBERS))) for _ in range(2))
    bench.figure("  two separate runs at once against one", f"{2 * one.seconds / both.seconds:.2f} times")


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
    one, db = ingest(bench, folder, 1)
    bench.figure("ingest, one job", f"{one.seconds / COUNT * 1e6:.0f} us a core "
                 f"({one.cpu_seconds / COUNT * 1e6:.0f} us of CPU in both processes), {one.peak_mib:.0f} MiB")
    compare_jobs(bench, folder, one)
    compare_with_peers(bench, binary, cores[:len(victims.SCENARIOS)], one.seconds / COUNT)
    again = bench.epicore("ingest", folder, "--db", db)
    bench.figure("the same folder again", f"{again.seconds / COUNT * 1e6:.0f} us a core")
    (kept,) = bench.rows("sql", "SELECT count(*) AS n, avg(bytes) AS bytes FROM specimens", "--db", db)
    bench.figure("specimens", f"{kept['n']} kept, {kept['bytes'] / 1024:.1f} KiB each")

    subprocess.run(["zstd", "-q", "--rm", *cores], check=True)
    subprocess.run(["sync", "--file-system", folder], check=True)
    one = ingest(bench, folder, 1)[0]
    bench.figure("compressed with zstd, one job", f"{one.seconds / COUNT * 1e6:.0f} us a core")
    compare_jobs(bench, folder, one)
