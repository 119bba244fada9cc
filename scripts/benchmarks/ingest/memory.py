"""peak memory over many cores and many builds, and what the cache of builds saves"""

import hashlib
import os
import shutil
from pathlib import Path

from benchmarks import victims
from benchmarks.harness import Bench
from benchmarks.ingest.debug_info import filler_unit

BUILDS, COPIES = 1000, 100
LARGER_BUILDS, LARGER_COPIES, UNITS = 250, 8, 100
MARKER = hashlib.sha1(b"marker").digest()


def make_cores(scratch: Path, builds: int, copies: int, *flags: object) -> None:
    """One real core of each build, and copies of it under other ids: a tenth of the builds in a folder of their own."""
    program = victims.build(scratch / "crash", f"-Wl,--build-id=0x{MARKER.hex()}", *flags).read_bytes()
    for name in ("builds", "all/tenth", "all/rest"):
        (scratch / name).mkdir(parents=True)
    for build in range(builds):
        binary = scratch / "builds" / f"crash-{build}"
        binary.write_bytes(program.replace(MARKER, hashlib.sha1(f"{build} of {builds}".encode()).digest()))
        binary.chmod(0o755)
        core = victims.dump(scratch / "core", binary, victims.SCENARIOS[build % len(victims.SCENARIOS)]).read_bytes()
        folder = scratch / "all" / ("rest" if build % 10 else "tenth")
        for copy, packed in victims.packed_copies(core, range(copies)):
            (folder / f"{copy}.{build}.zst").write_bytes(packed)


def mix(folder: Path, builds: int) -> None:
    """Cores are read in the order of their times. These then have the builds crash in turn, as in a fleet."""
    for file in folder.glob("*/*.zst"):
        copy, build = map(int, file.stem.split("."))
        os.utime(file, (1.7e9 + copy * builds + build,) * 2)


def ingest(bench: Bench, name: str, folder: Path, builds: int, copies: int) -> float:
    db = bench.scratch / "crashes.db"
    cost = bench.epicore("ingest", folder, "--jobs", 1, "--db", db)
    bench.expect(db, victims.WITH_LINES, builds * copies)
    bench.expect(db, "SELECT count(DISTINCT build_id) FROM crashes", builds)
    db.unlink()
    bench.figure(name, f"{cost}; {cost.cpu_seconds:.1f} s of CPU time")
    return cost.seconds


def compare(bench: Bench, name: str, folder: Path, builds: int, copies: int) -> None:
    shutil.rmtree(bench.environment["XDG_CACHE_HOME"], ignore_errors=True)
    ingest(bench, f"{builds * copies} cores of {builds} {name}", folder, builds, copies)
    warm = ingest(bench, "  the same, with the cache of builds warm", folder, builds, copies)
    if other := bench.baseline():
        seconds = ingest(other, "  the same, by the baseline", folder, builds, copies)
        bench.figure("  the baseline's time against the warm one", f"{seconds / warm:.1f} times")


def run(bench: Bench) -> None:
    larger, tiny = bench.scratch / "larger", bench.scratch / "tiny"
    make_cores(larger, LARGER_BUILDS, LARGER_COPIES, "-gz", *[filler_unit(bench.scratch)] * UNITS)
    mix(larger / "all", LARGER_BUILDS)
    compare(bench, "builds with 12 MB of DWARF, in turn", larger / "all", LARGER_BUILDS, LARGER_COPIES)
    make_cores(tiny, BUILDS, COPIES)
    few = BUILDS // 10
    ingest(bench, f"{few * COPIES} cores of {few} tiny builds", tiny / "all/tenth", few, COPIES)
    compare(bench, "tiny builds, one after another", tiny / "all", BUILDS, COPIES)
    mix(tiny / "all", BUILDS)
    compare(bench, "tiny builds, in turn", tiny / "all", BUILDS, COPIES)
