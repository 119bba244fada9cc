"""How often simulated faults and causes are found, and how often healthy fleets are accused."""

import os
from collections import Counter
from pathlib import Path
from typing import Any

from benchmarks.harness import Bench
from simulation import plants
from simulation.fleet import Fleet, day_of, stamp

Rows = list[dict[str, Any]]
TRIALS = int(os.environ.get("EPICORE_BENCH_TRIALS", 10))


def load(bench: Bench, fleet: Fleet, inventory: bool) -> Path:
    db = bench.scratch / "fleet.db"
    db.unlink(missing_ok=True)
    fleet.write(bench.scratch)
    if inventory:
        bench.rows("import", "hosts", bench.scratch / "hosts.csv", "--db", db)
    bench.rows("import", "crashes", bench.scratch / "crashes.jsonl", "--db", db)
    return db


def survey(bench: Bench, fleet: Fleet, inventory: bool) -> tuple[Rows, Rows]:
    db = load(bench, fleet, inventory)
    return bench.rows("hosts", "--db", db), bench.rows("clusters", "--db", db)


def healthy_fleet(seed: int, hosts: int, crashes: int, decoys: bool, days: int = 60) -> Fleet:
    fleet = Fleet(seed, hosts, days, churn=0.3 if hosts > 5 else 0)
    if decoys:
        plants.add_host_decoys(fleet)
        plants.add_software_decoys(fleet)
        plants.add_poison_decoys(fleet)
    fleet.add_background(crashes)
    return fleet


def daily_looks(bench: Bench, hosts: int, crashes: int, inventory: bool, decoys: bool) -> None:
    """Healthy fleets, judged at the end of each of 90 days on the crashes so far."""
    accused = 0
    for seed in range(5 * TRIALS):
        db = load(bench, healthy_fleet(seed, hosts, crashes, decoys, days=90), inventory)
        looks = (bench.rows("hosts", "--until", stamp(day + 1), "--db", db) for day in range(90))
        accused += any(row["verdict"] == "suspect" for rows in looks for row in rows)
    bench.figure(f"90 daily looks, {hosts} hosts{', decoys' * decoys}{', no inventory' * (not inventory)}",
                 f"a host ever accused in {accused} of {5 * TRIALS} fleets")


def causes(cluster: dict[str, Any]) -> list[tuple[str, str]]:
    return [(f["dimension"], f["value"]) for f in cluster["factors"] if f["dimension"] not in ("program", "build_id")]


def false_alarms(bench: Bench, hosts: int, crashes: int, inventory: bool, decoys: bool) -> None:
    tally: Counter[str] = Counter()
    for seed in range(5 * TRIALS):
        fleet = healthy_fleet(seed, hosts, crashes, decoys)
        verdicts, clusters = survey(bench, fleet, inventory)
        plain = [each for each in clusters if each["symbol"].startswith("common") and each["crashes"] >= 10]
        tally.update(accused=bool(fleet.suspects(verdicts)), plain=len(plain),
                     explained=sum(bool(causes(each) or each["onset"]) for each in plain))
    bench.figure(f"healthy, {hosts} hosts{', decoys' * decoys}{', no inventory' * (not inventory)}",
                 f"a host accused in {tally['accused']} of {5 * TRIALS} fleets; "
                 f"{tally['explained']} of {tally['plain']} causeless clusters given a cause")


def faults(bench: Bench, hosts: int, crashes: int, inventory: bool) -> None:
    sizes, accused = (3, 5, 8, 12), 0
    print(f"  {hosts} hosts, {crashes} crashes{', no inventory' * (not inventory)}; faults of {sizes} crashes:")
    for plant in plants.FAULTS if inventory else plants.FAULTS[:3]:
        found: Counter[int] = Counter()
        for size, seed in ((size, seed) for size in sizes for seed in range(TRIALS)):
            fleet = Fleet(seed, hosts, churn=0.3 if hosts > 5 else 0)
            if plant in plants.HOT_FAULTS:
                fleet.add_background(crashes)
                faulty = set(plant(fleet, size))
            else:
                faulty = set(plant(fleet, size))
                fleet.add_background(crashes)
            suspects = fleet.suspects(bench.rows("hosts", "--db", load(bench, fleet, inventory)))
            found[size] += 2 * len(suspects & faulty) > len(faulty)
            accused += len(suspects - faulty)
        bench.figure(f"  {plant.__name__.replace('_', ' ')}",
                     "  ".join(f"{found[size] / TRIALS:4.0%}" for size in sizes))
    bench.figure("  healthy hosts accused beside them", str(accused))


def bugs(bench: Bench, size: int, inventory: bool) -> None:
    tally: Counter[str] = Counter()
    for seed in range(TRIALS):
        fleet = Fleet(seed, 500)
        plants.add_caused_bugs(fleet, size)
        fleet.add_background(2000)
        by_symbol = {each["symbol"]: each for each in survey(bench, fleet, inventory)[1]}
        onset = by_symbol["by_step"]["onset"]
        tally.update(model=causes(by_symbol["by_model"])[:1] == [("cpu_model", "Icelake")],
                     zone=causes(by_symbol["by_zone"])[:1] == [("zone", "sin-1")],
                     onset=bool(onset and abs(day_of(onset) - 36) <= 2))
    bench.figure(f"bugs of {size} crashes{', no inventory' * (not inventory)}",
                 ", ".join(f"{name} {tally[name] / TRIALS:.0%}" for name in ("model", "zone", "onset")))


def run(bench: Bench) -> None:
    for hosts, crashes, inventory, decoys in [(500, 2000, True, True), (500, 2000, False, True),
                                              (50, 2000, True, False), (5, 150, False, False)]:
        false_alarms(bench, hosts, crashes, inventory, decoys)
    for hosts, crashes, inventory, decoys in [(500, 2000, True, True), (50, 2000, True, False), (5, 150, False, False)]:
        daily_looks(bench, hosts, crashes, inventory, decoys)
    for hosts, crashes, inventory in [(500, 2000, True), (500, 2000, False), (5, 150, False)]:
        faults(bench, hosts, crashes, inventory)
    for size in (15, 30, 100):
        bugs(bench, size, True)
        bugs(bench, size, False)
