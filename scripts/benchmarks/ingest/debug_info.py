"""a binary with several hundred megabytes of debug info"""

import subprocess

from benchmarks import victims
from benchmarks.harness import Bench

TYPES, UNITS, COUNT = 200, 2500, 500


def filler() -> str:
    """A unit with many types and functions, all local, so that it can be linked in any number of times."""
    members = " ".join(f"long member_{n};" for n in range(40))
    return "".join(f"struct type_{n} {{ {members} }};\n__attribute__((used)) static long function_{n}"
                   f"(struct type_{n} *p) {{ return p->member_{n % 40} + {n}; }}\n" for n in range(TYPES))


def run(bench: Bench) -> None:
    unit = bench.scratch / "filler.o"
    subprocess.run([*victims.COMPILER, "-xc", "-c", "-", "-o", unit], input=filler(), text=True, check=True)
    binary = victims.build(bench.scratch / "crash", *[unit] * UNITS)
    sections = subprocess.run(["size", "-A", binary], stdout=subprocess.PIPE, text=True, check=True).stdout
    debug_bytes = sum(int(line.split()[1]) for line in sections.splitlines() if line.startswith(".debug_"))
    bench.figure("the binary", f"{debug_bytes / 1e6:.0f} MB of DWARF, {UNITS} units, {UNITS * TYPES} functions")

    cores = victims.population(bench.scratch / "cores", binary, COUNT)
    first = bench.epicore("analyze", cores[0])
    bench.figure("epicore analyze, one core", f"{first.seconds:.2f} s, {first.peak_mib:.0f} MiB")
    later = sorted(bench.epicore("analyze", core) for core in cores[1:6])[2]
    bench.figure("  another crash of that build", f"{later.seconds:.2f} s, {later.peak_mib:.0f} MiB")
    db = bench.scratch / "crashes.db"
    every = bench.epicore("ingest", bench.scratch / "cores", "--jobs", 1, "--db", db)
    bench.expect(db, victims.WITH_LINES, COUNT)
    bench.figure(f"epicore ingest, {COUNT} cores", f"{every.seconds:.2f} s, {every.peak_mib:.0f} MiB")
    for name, words in {"eu-stack -s -i": ["eu-stack", "-s", "-i", "-e", binary, "--core"],
                        "gdb -batch -ex bt": ["gdb", "-nx", "-batch", "-ex", "bt", binary]}.items():
        cost = bench.measure(*words, cores[0], check=False)
        bench.figure(f"{name}, one core", f"{cost.seconds:.2f} s, {cost.peak_mib:.0f} MiB")
