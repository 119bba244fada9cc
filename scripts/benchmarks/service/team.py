"""ten readers at once of each page and route, at a million crashes: their wait, the memory, and /healthz"""

import itertools
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Callable
from urllib.parse import quote

from benchmarks import fleets
from benchmarks.harness import Bench, percentile
from benchmarks.server import Server, mib
from benchmarks.service.pages import addresses
from simulation.fleet import stamp

READERS, ROUNDS = 10, 4


def routes(bench: Bench, db: Path) -> dict[str, Callable[[], str]]:
    (largest,) = bench.rows("clusters", "--limit", "1", "--db", db)
    (crash,), (host,) = (bench.values(db, f"SELECT {key} FROM crashes WHERE number = 4711") for key in ("id", "host"))
    paths = [f"digest?since={stamp(0)}", f"digest?since={stamp(59)}", "clusters", "clusters?state=open&offset=5000",
             f"clusters/{largest['id']}", "crashes?label=abort", "hosts", "hosts?program=index", "labels", "overview",
             "symbols/missing", "clusters?limit=1000", "hosts?limit=1000", "crashes?limit=1000", f"crashes/{crash}",
             f"hosts/{host}", "labels?program=index", "releases", f"releases/compare?{fleets.two_releases(3)}",
             "search?q=common77", "search?q=start_thread", "sources", "failures",
             "sql?q=" + quote(f"SELECT * FROM crashes WHERE id = '{crash}'")]
    return {path[:40]: path.__str__ for path in [*(f"/api/v1/{path}" for path in paths), "/metrics"]}


def studies() -> dict[str, Callable[[], str]]:
    """No two readers ask for the same, unless the name says so."""
    numbers = itertools.count(1)
    return {
        "the same study": lambda: "/api/v1/study?symbol=by_model",
        "studies of a function": lambda: f"/api/v1/study?symbol=common{next(numbers)}::run",
        "studies by a condition": lambda: "/api/v1/study?where=" + quote(f"symbol = 'common{next(numbers)}::run'"),
        "studies of a third": lambda: f"/api/v1/study?program=index&since={stamp(next(numbers) / 1000)}",
        "studies of all": lambda: f"/api/v1/study?since={stamp(next(numbers) / 1000)}",
        "pages of studies": lambda: f"/study?symbol=common{next(numbers)}::run",
    }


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
    kinds = addresses(bench, db) | routes(bench, db) | studies()
    with Server(db, bench.environment) as server:
        server.await_rest()
        bench.figure("idle", f"{mib(server.process.pid, 'VmRSS'):.0f} MiB")
        bench.figure(f"{READERS} readers", "p95, the service's CPU time for one, the worst /healthz, peak memory")
        for name, address in kinds.items():
            bench.figure(f"  {name}", crowd(server, address, rounds))
        third = kinds["studies of a third"]
        bench.figure("one study of a third, alone", f"{1000 * server.fetch(third())[0]:.0f} ms")
        with ThreadPoolExecutor(1) as pool:
            reading = pool.submit(crowd, server, kinds["clusters"], 3 * rounds)
            bench.figure(f"  beside {READERS} readers of a list", f"{1000 * server.fetch(third())[0]:.0f} ms")
            reading.result()


def run(bench: Bench) -> None:
    measure(bench, fleets.database(bench, fleets.LARGE))
