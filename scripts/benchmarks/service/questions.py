"""search, merges and release comparisons, by the command, the page and the API, at two sizes"""

import re
import statistics
import sys
from collections.abc import Callable
from pathlib import Path
from urllib.parse import quote, urlencode

from benchmarks import fleets
from benchmarks.harness import Bench, duration
from benchmarks.server import Server

TRIES = 5
BACKTRACE = """#0  0x00007f31c0a8b4 in common77::run (this=0x0) at src/common77.cc:91
#1  0x000055d0c4 in Request::handle () at src/Request.cc:105
#2  rpc::Server::dispatch #3  rpc::Worker::run #4  ThreadPool::loop #5  start_thread #6  clone3"""
SEARCHES = {"one function": "common77::", "a common message": "invalid pointer", "part of a host's name": "ode-123",
            "a backtrace": BACKTRACE, "a function of every stack": "start_thread", "part of most names": "step"}


def typical(timed: Callable[[], float]) -> float:
    return statistics.median(timed() for _ in range(TRIES))


def report(bench: Bench, name: str, *seconds: float) -> None:
    bench.figure(f"  {name}", "".join(f"{duration(each):>9}" for each in seconds))


def ask(bench: Bench, server: Server, name: str, words: list[str], page: str, route: str) -> None:
    if not bench.rows(*words, "--db", server.db):
        sys.exit(f"{name} gives nothing")
    report(bench, name, typical(lambda: bench.epicore(*words, "--db", server.db).seconds),
           typical(lambda: server.fetch(page)[0]), typical(lambda: server.fetch(f"/api/v1/{route}")[0]))


def merge_in_page(server: Server, target: str, duplicate: str) -> float:
    """The form, and the page that it leads to."""
    address = f"/clusters/{target}"
    token = re.search(rb'name="csrf" value="([^"]+)"', server.fetch(address)[1])
    assert token, "the page has no form"
    form = urlencode({"csrf": token[1], "merge": duplicate}).encode()
    return server.fetch(address, form, Content_Type="application/x-www-form-urlencoded")[0] + server.fetch(address)[0]


def merge(bench: Bench, server: Server, name: str, target: str, duplicate: str) -> None:
    """Each way starts from the same clusters, with the service at rest."""
    ways: list[Callable[[], float]] = [
        lambda: bench.epicore("merge", target, duplicate, "--db", server.db).seconds,
        lambda: merge_in_page(server, target, duplicate),
        lambda: server.send(f"/api/v1/clusters/{target}/merge", {"clusters": [duplicate]})[0]]
    seconds = []
    for way in ways:
        server.await_rest()
        seconds.append(way())
        bench.expect(server.db, f"SELECT count(*) FROM crashes WHERE cluster_id = '{duplicate}'", 0)
        bench.epicore("undo", target, "--db", server.db)
    report(bench, name, *seconds)


def measure(bench: Bench, db: Path) -> None:
    largest = bench.rows("clusters", "--limit", 101, "--db", db)
    with Server(db, bench.environment) as server:
        server.await_rest()
        for name, text in SEARCHES.items():
            query = f"search?q={quote(text)}"
            ask(bench, server, f"search for {name}", ["search", text], f"/{query}", query)
        ask(bench, server, "the releases", ["releases"], "/releases", "releases")
        pair = fleets.two_releases(3)
        ask(bench, server, "two releases compared", ["releases", "2.4", "2.5"], f"/releases?{pair}",
            f"releases/compare?{pair}")
        for duplicate in largest[100], largest[1]:
            merge(bench, server, f"merging a cluster of {duplicate['crashes']:,}", largest[0]["id"], duplicate["id"])


def run(bench: Bench) -> None:
    for size in fleets.USUAL, fleets.LARGE:
        bench.figure(str(size), "  command     page      API")
        measure(bench, fleets.database(bench, size))
