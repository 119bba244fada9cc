"""how often a counter that crashes follow is found, and how often one is named that they do not"""

from collections import Counter

from benchmarks.harness import Bench
from benchmarks.statistics.power import TRIALS
from simulation.counters import DECOYS, MEMORY, NOTICES, CounterFleet

SIZES, PLAIN = (5, 10, 20, 40), 50
# The metric, the part of the crashes that follow it, and how many times its level it then has.
EFFECTS = [(MEMORY, 0.8, 10), (NOTICES, 0.8, 3), (NOTICES, 0.3, 10)]


def run(bench: Bench) -> None:
    tally: Counter[str] = Counter()
    for seed in range(TRIALS):
        fleet, db = CounterFleet(seed, 60, 2880), bench.scratch / f"{seed}.db"
        for number, (metric, share, times) in enumerate(EFFECTS):
            for size in SIZES:
                fleet.add_follower(f"effect{number}_{size}", metric, size, share, times)
        for number in range(PLAIN):
            fleet.add_follower(f"plain{number}", MEMORY, 40, share=0)
        fleet.add_decoys(40)
        fleet.write(bench.scratch)
        for kind in "crashes", "samples":
            bench.epicore("import", kind, bench.scratch / f"{kind}.jsonl", "--db", db)
        for cluster in bench.rows("clusters", "--db", db):
            symbol, named = cluster["symbol"], [f["value"] for f in cluster["factors"] if f["dimension"] == "metric"]
            cause = EFFECTS[int(symbol[6])][0] if symbol.startswith("effect") else None
            tally[symbol] += cause in named
            tally["decoy" if symbol in DECOYS else "wrong"] += any(name != cause for name in named)
    print(f"  found, in clusters of {SIZES} crashes:")
    for number, (_, share, times) in enumerate(EFFECTS):
        bench.figure(f"  {share:.0%} follow {times} times the level",
                     "  ".join(f"{tally[f'effect{number}_{size}'] / TRIALS:4.0%}" for size in SIZES))
    bench.figure("look-alikes given a counter", f"{tally['decoy']} of {len(DECOYS) * TRIALS}")
    bench.figure("other clusters given a wrong one",
                 f"{tally['wrong']} of {(PLAIN + len(SIZES) * len(EFFECTS)) * TRIALS}")
