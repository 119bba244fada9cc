"""how soon each page of the service answers at a million crashes, while more are stored"""

import collections
import functools
import hashlib
import itertools
import random
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Callable

from benchmarks import fleets, victims
from benchmarks.harness import EPICORE, Bench, percentile
from benchmarks.server import Server
from simulation.fleet import PROGRAMS, stamp
from simulation.plants import eventful_fleet

ROUNDS, CORES = 20, 3000
Writer = Callable[[threading.Event], None]


def addresses(bench: Bench, db: Path) -> dict[str, Callable[[], str]]:
    """For each kind of page, a way to draw an address."""
    values = functools.partial(bench.values, db)
    draw = random.Random(1)
    pick = draw.choice
    clusters = values("SELECT cluster_id FROM daily_counts GROUP BY 1 ORDER BY sum(crashes) DESC")
    labels = values("SELECT label FROM daily_counts GROUP BY 1 ORDER BY sum(crashes) DESC")
    crashes, hosts = values("SELECT id FROM crashes WHERE number % 499 = 0"), values("SELECT DISTINCT host FROM hosts")
    suspects = values("SELECT host FROM hosts WHERE verdict = 'suspect'")

    def narrowed() -> str:
        return f"since={stamp(draw.uniform(0, 20))}&program={pick(PROGRAMS)}&label={pick(labels[:3])}"

    def sorted_by(rows: int, *keys: str) -> str:
        return f"sort={pick(keys)}&order={pick(['asc', 'desc'])}&page={draw.randint(1, max(rows // 50, 1))}"

    return {
        "overview": lambda: "/",
        "clusters": lambda: "/clusters",
        "clusters, filtered": lambda: f"/clusters?{narrowed()}",
        "clusters, sorted, any page": lambda: f"/clusters?{sorted_by(len(clusters), 'hosts', 'last_seen')}",
        "hosts": lambda: "/hosts",
        "hosts, filtered": lambda: f"/hosts?{narrowed()}",
        "hosts, sorted, any page": lambda: f"/hosts?{sorted_by(len(hosts), 'name', 'clusters', 'crashes')}",
        "labels": lambda: f"/labels?{sorted_by(0, 'crashes', 'hosts')}",
        "crashes": lambda: "/crashes",
        "crashes, filtered": lambda: f"/crashes?{narrowed()}&labels=zone=ams-{draw.randint(1, 2)}",
        "crashes, sorted, any page": lambda: f"/crashes?{sorted_by(len(crashes) * 499, 'time', 'host', 'label')}",
        "search for a symbol": lambda: f"/search?q=common{draw.randrange(100)}",
        "search that matches everything": lambda: f"/search?q={pick('aer')}",
        "the largest cluster": lambda: f"/clusters/{clusters[0]}",
        "any cluster": lambda: f"/clusters/{pick(clusters)}",
        "the largest label": lambda: f"/labels/{labels[0]}",
        "any host": lambda: f"/hosts/{pick(hosts)}",
        "a suspect host": lambda: f"/hosts/{pick(suspects)}",
        "any crash": lambda: f"/crashes/{pick(crashes)}",
        "releases": lambda: "/releases",
        "two releases compared": lambda: f"/releases?{fleets.two_releases(draw.randrange(7))}",
        "failures and missing symbols": lambda: "/gaps",
    }


def core_ingester(bench: Bench, db: Path, count: int) -> Writer:
    """Runs `ingest` over and over on real cores, which get new ids each time."""
    folder = bench.scratch / "cores"
    cores = victims.population(folder, victims.build(bench.scratch / "crash"), count)

    def write(ending: threading.Event) -> None:
        for number in itertools.takewhile(lambda _: not ending.is_set(), itertools.count(1)):
            for core in cores:
                with core.open("r+b") as file:
                    head = victims.with_another_id(file.read(65536), number)
                    file.seek(0)
                    file.write(head)
            bench.epicore("ingest", folder, "--db", db)
    return write


def record_importer(bench: Bench, db: Path) -> Writer:
    """Feeds `import crashes` as fast as it takes them, which writes more than any ingest of cores."""
    tails = [line.partition(", ")[2].encode() for line in eventful_fleet(2, 500, 5000).to_lines(full_size=True)]

    def write(ending: threading.Event) -> None:
        with subprocess.Popen([EPICORE, "import", "crashes", "-", "--db", db], stdin=subprocess.PIPE,
                              stdout=subprocess.DEVNULL, env=bench.environment) as process:
            assert process.stdin
            for number, tail in enumerate(itertools.takewhile(lambda _: not ending.is_set(), itertools.cycle(tails))):
                process.stdin.write(b'{"id": "%s", %s' % (hashlib.sha1(b"%d" % number).hexdigest().encode(), tail))
        if process.returncode:
            raise RuntimeError("the import failed")
    return write


def fetch(server: Server, address: str) -> float:
    seconds, body = server.fetch(address)
    if not body.endswith(b"</html>\n") or b"<section" not in body:
        sys.exit(f"{address} is not a whole page: {body[-300:]!r}")
    return seconds


def browse(server: Server, pages: dict[str, Callable[[], str]], writer: Writer, rounds: int) -> dict[str, list[float]]:
    seconds, ending = collections.defaultdict(list), threading.Event()
    with ThreadPoolExecutor() as pool:
        writing = pool.submit(writer, ending)
        try:
            for _, (name, address) in itertools.product(range(rounds), pages.items()):
                seconds[name].append(fetch(server, address()))
        finally:
            ending.set()
        writing.result()
    return seconds


def measure(bench: Bench, db: Path, rounds: int = ROUNDS, cores: int = CORES) -> None:
    def stored() -> int:
        return int(bench.rows("sql", "SELECT count(*) AS n FROM crashes", "--db", db)[0]["n"])

    pages = addresses(bench, db)
    writers = {"ingest of cores": core_ingester(bench, db, cores), "import of records": record_importer(bench, db)}
    began = time.perf_counter()
    with Server(db, bench.environment) as server:
        bench.figure("start", f"{time.perf_counter() - began:.1f} s, {server.peak_mib():.0f} MiB")
        for name, writer in writers.items():
            before, began = stored(), time.perf_counter()
            seconds = browse(server, pages, writer, rounds)
            rate = (stored() - before) / (time.perf_counter() - began)
            if not rate:
                sys.exit(f"the {name} stored nothing")
            bench.figure(f"during an {name}", f"from {before:,} crashes, {rate:,.0f} more a second; median, p95, worst")
            for page, times in seconds.items():
                bench.figure(f"  {page}", "".join(f"{percentile(times, part):4.0f} " for part in (0.5, 0.95, 1)) + "ms")
            slowest = max(percentile(times, 0.95) for times in seconds.values())
            bench.figure("  the slowest page's p95", f"{slowest:.0f} ms")


def run(bench: Bench) -> None:
    measure(bench, fleets.database(bench, fleets.LARGE))
