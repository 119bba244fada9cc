"""Indexing and searching a million crashes."""

from benchmarks.harness import Bench
from simulation.plants import eventful_fleet

BACKTRACE = """#0  0x00007f31c0a8b4 in common77::run (this=0x0) at src/common77.cc:91
#1  0x000055d0c4 in Request::handle () at src/Request.cc:105
#2  rpc::Server::dispatch #3  rpc::Worker::run #4  ThreadPool::loop #5  start_thread #6  clone3"""
SEARCHES = {"one function": "common77::", "a signal": "SIGBUS", "a common message": "invalid pointer",
            "part of a host's name": "ode-1234", "a backtrace": BACKTRACE, "a function of every stack": "start_thread",
            "part of 80,000 functions' names": "step"}


def run(bench: Bench) -> None:
    db = bench.scratch / "fleet.db"
    eventful_fleet(1, 20_000, 1_000_000).write(bench.scratch)
    bench.epicore("import", "hosts", bench.scratch / "hosts.csv", "--db", db)
    bench.epicore("import", "crashes", bench.scratch / "crashes.jsonl", "--db", db)
    bench.epicore("hosts", "--db", db)
    before = db.stat().st_size
    first = bench.epicore("search", "SIGBUS", "--db", db)
    bench.figure("the first search, which indexes",
                 f"{first.cpu_seconds:.0f} s of CPU, {(db.stat().st_size - before) / 1e6:.0f} MB more")
    for name, text in SEARCHES.items():
        if not bench.rows("search", text, "--db", db):
            raise SystemExit(f"nothing matches {text}")
        cost = min(bench.epicore("search", text, "--db", db) for _ in range(5))
        bench.figure(name, f"{cost.seconds * 1000:.0f} ms")
