"""Ten million crashes on 100,000 hosts: the import, the statistics and the service."""

import time

from benchmarks import fleets
from benchmarks.harness import Bench, percentile
from benchmarks.server import Server, mib
from benchmarks.service import pages
from benchmarks.statistics import epidemiology

SIZE, ROUNDS = fleets.Size(100_000, 10_000_000), 3


def run(bench: Bench) -> None:
    db = epidemiology.measure(bench, SIZE)
    bench.figure("  the first search, which indexes", str(bench.epicore("search", "SIGBUS", "--db", db)))
    addresses = pages.addresses(bench, db)
    began = time.perf_counter()
    with Server(db, bench.environment) as server:
        bench.figure("the service's start", f"{time.perf_counter() - began:.1f} s")
        server.await_rest()
        bench.figure("  idle", f"{mib(server.process.pid, 'VmRSS'):.0f} MiB")
        for name, address in addresses.items():
            if "releases" not in name:  # this fleet names none
                times = [pages.fetch(server, address()) for _ in range(ROUNDS)]
                bench.figure(f"  {name}", f"{percentile(times, 0.5):.0f} ms")
        bench.figure("  at the peak", f"{server.peak_mib():.0f} MiB")
