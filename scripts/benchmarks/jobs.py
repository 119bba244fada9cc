"""two jobs against one, on compressed cores of some size"""

import subprocess

from benchmarks import victims
from benchmarks.harness import Bench

COUNT, HEAP_MIB, RUNS = 16, 128, 3


def run(bench: Bench) -> None:
    binary, folder = victims.build(bench.scratch / "crash"), bench.scratch / "cores"
    for number in range(COUNT):
        core = victims.dump(folder / f"core.{number}", binary, "null_deref", "nested", 1, HEAP_MIB)
        subprocess.run(["zstd", "-1", "-q", "--rm", core], check=True)
    subprocess.run(["sync", "--file-system", folder], check=True)
    seconds = []
    for jobs in (1, 2):
        databases = [bench.scratch / f"{jobs}-{run}.db" for run in range(RUNS)]
        seconds.append(min(bench.epicore("ingest", folder, "--jobs", jobs, "--db", db) for db in databases).seconds)
        bench.expect(databases[0], victims.WITH_LINES, COUNT)
    bench.figure(f"{COUNT} cores of {HEAP_MIB} MiB, zstd",
                 f"{seconds[0]:.2f} s and {seconds[1]:.2f} s: {seconds[0] / seconds[1]:.2f} times")
