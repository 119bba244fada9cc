"""a deadlock in a process with 2,000 threads"""

import subprocess

from benchmarks import victims
from benchmarks.harness import ROOT, Bench
from benchmarks.ingest.remote import traffic

THREADS, TRIES = 2000, 3


def run(bench: Bench) -> None:
    binary = bench.scratch / "hangs"
    subprocess.run(["g++", "-std=c++17", "-O2", "-g", "-w", "-pthread", ROOT / "tests" / "victims" / "hangs.cc",
                    "-o", binary], check=True)
    core = victims.dump(bench.scratch / "hang" / "core", binary, "transfer", "supervisor", THREADS)
    ours = min(bench.epicore("analyze", core) for _ in range(TRIES))
    peer = min(bench.measure("eu-stack", "-s", "-i", "-e", binary, "--core", core, check=False) for _ in range(TRIES))
    bench.figure("epicore analyze", f"{ours.seconds:.2f} s, {ours.peak_mib:.0f} MiB")
    bench.figure("eu-stack -s -i", f"{peer.seconds:.2f} s, {peer.peak_mib:.0f} MiB")
    read = traffic(bench, core, "SELECT count(*) FROM crashes WHERE label = 'deadlock'")
    bench.figure(f"from a bucket, a core of {core.stat().st_size >> 20} MiB", read)
