"""ten readers at once of each page and route, at a million crashes: their wait, the memory, and /healthz"""

import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Callable
from urllib.parse import quote

from benchmarks.harness import Bench
from benchmarks.server import Server, mib
from benchmarks.service.pages import CRASHES, HOSTS, addresses, furnish, make_database, percentile
from simulation.fleet import stamp

READERS, ROUNDS = 10, 6


def routes(bench: Bench, db: Path) -> dict[str, Callable[[], str]]:
    (largest,) = bench.rows("clusters", "--limit", "1", "--db", db)
    paths = [f"digest?since={stamp(0)}", f"digest?since={stamp(59)}", "clusters", "clusters?state=open&offset=5000",
             f"clusters/{largest['id']}", "crashes?label=abort", "hosts", "hosts?program=index", "labels", "overview",
             "symbols/missing", "study?symbol=by_model", "study?where=" + quote("symbol = 'by_zone'")]
    return {path: path.__str__ for path in [*(f"/api/v1/{path}" for path in paths), "/metrics"]}


def crowd(server: Server, address: Callable[[], str], rounds: int) -> str:
    """Each reader asks again as soon as it has its answer."""
    ending, probes = threading.Event(), []

    def probe() -> None:
        while not ending.is_set():
            probes.append(server.fetch("/healthz")[0])
            ending.wait(0.02)

    Path(f"/proc/{server.process.pid}/clear_refs").write_text("5")  # the peak starts again
    cpu = server.cpu_seconds()
    with ThreadPoolExecutor(READERS) as readers, ThreadPoolExecutor(1) as prober:
        probing = prober.submit(probe)
        try:
            wanted = [address() for _ in range(READERS * rounds)]
            times = [seconds for seconds, _ in readers.map(server.fetch, wanted)]
        finally:
            ending.set()
        probing.result()
    each = 1000 * (server.cpu_seconds() - cpu) / len(times)
    return f"{percentile(times, 0.95):5.0f} {each:5.0f} {1000 * max(probes):4.0f} ms, {server.peak_mib():4.0f} MiB"


def measure(bench: Bench, db: Path, rounds: int = ROUNDS) -> None:
    furnish(bench, db)
    kinds = addresses(bench, db) | routes(bench, db)
    with Server(db, bench.environment) as server:
        bench.figure("idle", f"{mib(server.process.pid, 'VmRSS'):.0f} MiB")
        bench.figure(f"{READERS} readers", "p95, the service's CPU time for one, the worst /healthz, peak memory")
        for name, address in kinds.items():
            bench.figure(f"  {name}", crowd(server, address, rounds))


def run(bench: Bench) -> None:
    measure(bench, make_database(bench, HOSTS, CRASHES))
