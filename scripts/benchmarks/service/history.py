"""the size of hosts' history, how many agents one service carries, and what history costs pages and statistics"""

import contextlib
import json
import sqlite3
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Iterable

from benchmarks import fleets
from benchmarks.harness import Bench, percentile
from benchmarks.server import Server
from benchmarks.service import pages
from simulation import agent
from simulation.counters import CounterFleet
from simulation.fleet import day_of

AGENTS, MINUTES, SENDERS, A_MINUTE, DAY = 1000, 20, 8, 6, 86400


def load(bench: Bench, db: Path, lines: Iterable[str]) -> float:
    with (path := bench.scratch / "samples.jsonl").open("w") as file:
        file.writelines(lines)
    return bench.epicore("import", "samples", path, "--db", db).seconds


def used_bytes(db: Path) -> int:
    with contextlib.closing(sqlite3.connect(db)) as connection:
        count, free, size = (connection.execute(f"PRAGMA {name}").fetchone()[0]
                             for name in ("page_count", "freelist_count", "page_size"))
    return int((count - free) * size)


def storage(bench: Bench, hosts: int = 4) -> None:
    db, day = bench.scratch / "day.db", list(agent.lines(0, DAY // 10))
    load(bench, db, [])
    empty, series = used_bytes(db), len(json.loads(day[0])["metrics"])
    seconds = load(bench, db, (line.replace(agent.HOST, f"node-{number}") for line in day for number in range(hosts)))
    bench.expect(db, "SELECT count(*) FROM samples", hosts * len(day) * series)
    full = (used_bytes(db) - empty) / hosts
    bench.figure(f"a host-day of {series} series at 10 s",
                 f"{full / 1e3:,.0f} KB, {full / len(day) / series:.2f} bytes a value; "
                 f"{sum(map(len, day)) / 1e6:.0f} MB as JSON")
    bench.figure("import samples", f"{hosts * len(day) / seconds:,.0f} samples/s")

    fleet = CounterFleet(0, hosts, DAY // 60)
    for number in range(4096):
        fleet.crash(f"bug{number // hosts}", fleet.hosts[number % hosts], fleet.somewhere()[1])
    (crashes := bench.scratch / "crashes.jsonl").write_text("".join(json.dumps(each) + "\n" for each in fleet.crashes))
    thinned = bench.scratch / "thinned.db"
    bench.epicore("backup", thinned, "--db", db)
    bench.epicore("prune", "--db", thinned)
    bench.figure("  thinned", f"{(used_bytes(thinned) - empty) / hosts / 1e3:,.0f} KB")
    bench.epicore("import", "crashes", crashes, "--db", db)
    cost = bench.epicore("clusters", "--db", db)
    bench.figure("statistics of the most episodes, 4,096", f"{cost.seconds:.1f} s, {cost.peak_mib:.0f} MiB")


def agents(bench: Bench, count: int = AGENTS) -> None:
    """Each sends a minute's samples over a new connection, as soon as the service takes them."""
    db, lines = bench.scratch / "service.db", list(agent.lines(0, MINUTES * A_MINUTE))
    minutes = ["".join(lines[first:first + A_MINUTE]).encode() for first in range(0, len(lines), A_MINUTE)]

    def send(number: int) -> None:
        with server.connect() as connection:
            connection.request("POST", "/api/v1/samples",
                               minutes[number // count].replace(agent.HOST.encode(), b"node-%d" % (number % count)))
            if json.loads(answer := connection.getresponse().read()).get("added") != A_MINUTE:
                sys.exit(f"the service answered {answer!r}")

    with Server(db, bench.environment) as server:
        began = time.perf_counter()
        with ThreadPoolExecutor(SENDERS) as pool:
            sent = A_MINUTE * len(list(pool.map(send, range(count * MINUTES))))
        rate, cpu, peak = sent / (time.perf_counter() - began), server.cpu_seconds(), server.peak_mib()
    bench.expect(db, "SELECT count(*) FROM samples WHERE metric = 'node_pressure_io_waiting_seconds_total'", sent)
    bench.figure(f"{count:,} agents' {MINUTES} minutes, to a service",
                 f"{rate:,.0f} samples/s, {1e6 * cpu / sent:.0f} µs of its CPU each, {peak:.0f} MiB")
    bench.figure("  agents that send as much", f"{10 * rate:,.0f}")


def charts(bench: Bench, db: Path) -> None:
    """The largest cluster's newest crashes get every sample of their hours, and the day around them thinned."""
    largest = "SELECT cluster_id FROM daily_counts GROUP BY 1 ORDER BY sum(crashes) DESC LIMIT 1"
    crashes = bench.rows("sql", f"SELECT id, cluster_id, host, time FROM crashes WHERE cluster_id = ({largest}) "
                         "ORDER BY time DESC LIMIT 50", "--db", db)
    hours = {crash["host"]: int(day_of(crash["time"]) * 24) for crash in crashes}
    load(bench, db, (line.replace(agent.HOST, host) for host, hour in hours.items()
                     for part in [(hour - 12, 132, 300), (hour - 1, 1080, 10), (hour + 2, 132, 300)]
                     for line in agent.lines(3600 * part[0], *part[1:])))
    bench.expect(db, f"SELECT count(usual) > 80 FROM crash_rates WHERE crash_id = '{crashes[0]['id']}'", 1)
    bench.epicore("hosts", "--suspect", "--db", db)
    with Server(db, bench.environment) as server:
        for name, addresses in [("the largest cluster", [f"/clusters/{crashes[0]['cluster_id']}"] * 50),
                                ("a crash", [f"/crashes/{crash['id']}" for crash in crashes])]:
            seconds = [pages.fetch(server, address) for address in addresses]
            bench.figure(f"page of {name}, with history",
                         f"median {percentile(seconds, 0.5):.0f} ms, worst {percentile(seconds, 1):.0f} ms")


def run(bench: Bench) -> None:
    storage(bench)
    agents(bench)
    charts(bench, fleets.database(bench, fleets.LARGE))
