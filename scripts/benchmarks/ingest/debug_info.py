"""a binary with several hundred megabytes of debug info"""

import subprocess
from pathlib import Path

from benchmarks import victims
from benchmarks.harness import Bench, warm
from benchmarks.ingest.latency import compare, native_peers

TYPES, UNITS, COUNT = 200, 2500, 500


def filler() -> str:
    """A unit with many types and functions, all local, so that it can be linked in any number of times."""
    members = " ".join(f"long member_{n};" for n in range(40))
    return "".join(f"struct type_{n} {{ {members} }};\n__attribute__((used)) static long function_{n}"
                   f"(struct type_{n} *p) {{ return p->member_{n % 40} + {n}; }}\n" for n in range(TYPES))


def filler_unit(folder: Path) -> Path:
    unit = folder / "filler.o"
    subprocess.run([*victims.COMPILER, "-xc", "-c", "-", "-o", unit], input=filler(), text=True, check=True)
    return unit


def run(bench: Bench) -> None:
    binary = victims.build(bench.scratch / "crash", *[filler_unit(bench.scratch)] * UNITS)
    sections = subprocess.run(["size", "-A", binary], stdout=subprocess.PIPE, text=True, check=True).stdout
    debug_bytes = sum(int(line.split()[1]) for line in sections.splitlines() if line.startswith(".debug_"))
    bench.figure("the binary", f"{debug_bytes / 1e6:.0f} MB of DWARF, {UNITS} units, {UNITS * TYPES} functions")

    cores = victims.population(bench.scratch / "cores", binary, COUNT)
    warm(binary)
    compare(bench, "one core", cores[:4], native_peers(binary))
    db = bench.scratch / "crashes.db"
    every = bench.epicore("ingest", bench.scratch / "cores", "--jobs", 1, "--db", db)
    bench.expect(db, victims.WITH_LINES, COUNT)
    bench.figure(f"epicore ingest, {COUNT} cores", f"{every.seconds:.2f} s, {every.peak_mib:.0f} MiB")
