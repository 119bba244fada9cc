"""compressed cores, beside the bare decompression"""

import subprocess

from benchmarks import victims
from benchmarks.harness import Bench

# The slow compressors get a smaller heap, so that each takes a few seconds.
HEAP_MIB = {"zstd": 1024, "lz4": 1024, "gzip": 128, "xz": 48, "bzip2": 48}


def run(bench: Bench) -> None:
    binary = victims.build(bench.scratch / "crash")
    for tool, heap_mib in HEAP_MIB.items():
        core = victims.dump(bench.scratch / "core", binary, "slipped_rsp", "nested", 100, heap_mib)
        packed, size = bench.scratch / "packed", core.stat().st_size
        with core.open("rb") as plain, packed.open("wb") as out:
            subprocess.run([tool, "-0" if tool == "xz" else "-1"], stdin=plain, stdout=out, check=True)
        core.unlink()
        databases = [bench.scratch / f"{tool}{run}.db" for run in range(2)]
        ours = min(bench.epicore("ingest", packed, "--db", db) for db in databases)
        bench.expect(databases[0], victims.WITH_LINES, 1)
        bare = min(bench.measure(tool, "-dc", packed) for _ in databases)
        bench.figure(f"{tool}, {size >> 20} MiB unpacked",
                     f"{ours.seconds:.2f} s, {ours.seconds / bare.seconds:.2f} times `{tool} -dc`; "
                     f"{ours.peak_mib:.0f} MiB")
