"""peak memory over many cores and many builds"""

import hashlib
from pathlib import Path

from benchmarks import victims
from benchmarks.harness import Bench

BUILDS, COPIES = 1000, 100


def make_cores(scratch: Path) -> None:
    """One real core of each build, and copies of it under other ids: a tenth of them in a folder of their own."""
    marker = hashlib.sha1(b"marker").digest()
    program = victims.build(scratch / "crash", f"-Wl,--build-id=0x{marker.hex()}").read_bytes()
    for name in ("builds", "all/tenth", "all/rest"):
        (scratch / name).mkdir(parents=True)
    for build in range(BUILDS):
        binary = scratch / "builds" / f"crash-{build}"
        binary.write_bytes(program.replace(marker, hashlib.sha1(str(build).encode()).digest()))
        binary.chmod(0o755)
        core = victims.dump(scratch / "core", binary, victims.SCENARIOS[build % len(victims.SCENARIOS)]).read_bytes()
        folder = scratch / "all" / ("rest" if build % 10 else "tenth")
        for copy, packed in victims.packed_copies(core, range(COPIES)):
            (folder / f"{copy}.{build}.zst").write_bytes(packed)


def run(bench: Bench) -> None:
    make_cores(bench.scratch)
    for folder, builds in (("all/tenth", BUILDS // 10), ("all", BUILDS)):
        db = bench.scratch / f"{builds}.db"
        cost = bench.epicore("ingest", bench.scratch / folder, "--jobs", 1, "--db", db)
        bench.expect(db, victims.WITH_LINES, builds * COPIES)
        bench.expect(db, "SELECT count(DISTINCT build_id) FROM crashes", builds)
        bench.figure(f"{builds * COPIES} compressed cores of {builds} builds",
                     f"{cost.peak_mib:.0f} MiB in the larger process; {cost.seconds:.1f} s")
    warm = bench.epicore("ingest", bench.scratch / "all", "--jobs", 1, "--db", bench.scratch / "warm.db")
    bench.expect(bench.scratch / "warm.db", victims.WITH_LINES, BUILDS * COPIES)
    bench.figure("  the same, with the cache of builds warm", f"{warm.seconds:.1f} s")
    if other := bench.baseline():
        cost = other.epicore("ingest", bench.scratch / "all", "--jobs", 1, "--db", other.scratch / "all.db")
        bench.figure("  the same, by the baseline", f"{cost}: {cost.seconds / warm.seconds:.1f} times ours")
