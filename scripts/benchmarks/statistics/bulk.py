"""The commands that touch every crash, on 300,000 crashes in 120,000 clusters."""

from pathlib import Path
from typing import NamedTuple

from benchmarks import fleets
from benchmarks.harness import Bench, Cost

LOOP = 100_000
# One marks a sixth of the crashes, and the other takes them all out of their clusters.
TAG = "when: label = 'bad-access'\nsummary: A bad access.\n"
GATHERING_TAG = f"{TAG}signature: known: bad access\n"


class Inputs(NamedTuple):
    records: Path
    looping: Path  # more records, which are all of one cluster on one host
    pods: Path
    tagging: Path
    gathering: Path


def rule_folder(folder: Path, rule: str) -> Path:
    (folder / "tags").mkdir(parents=True)
    (folder / "tags" / "bad-access-seen.rule").write_text(rule)
    return folder


def write_inputs(folder: Path) -> Inputs:
    inputs = Inputs(folder / "crashes.jsonl", folder / "loop.jsonl", folder / "pods.csv",
                    rule_folder(folder / "tagging", TAG), rule_folder(folder / "gathering", GATHERING_TAG))
    fleet = fleets.SCATTERED.simulate()
    fleet.write(folder, full_size=True)
    with inputs.records.open() as records:
        ids = [line.split('"', 4)[3] for line in records]
    inputs.pods.write_text("id,pod\n" + "".join(f"{crash},index-{crash[:10]}\n" for crash in ids))
    fleet.crashes.clear()
    for number in range(LOOP):
        fleet.crash(fleet.hosts[0], "bad-access", "looping::start", day=30 + number / 20_000, program="index")
    with inputs.looping.open("w") as file:
        file.writelines(line.replace('"id": "', '"id": "00', 1) for line in fleet.to_lines(full_size=True))
    return inputs


def load(bench: Bench, inputs: Inputs, db: Path) -> Cost:
    bench.epicore("import", "hosts", inputs.records.with_name("hosts.csv"), "--db", db)
    return fleets.import_records(bench, inputs.records, db)


def add_decided_loop(bench: Bench, inputs: Inputs, db: Path) -> None:
    fleets.import_records(bench, inputs.looping, db)
    (loop,) = bench.values(db, "SELECT DISTINCT cluster_id FROM crashes WHERE symbol = 'looping::start'")
    bench.epicore("triage", loop, "resolved", "--db", db)


def measure(bench: Bench, inputs: Inputs) -> dict[str, Cost]:
    """Each command that changes crashes starts from a copy of the same database."""
    db, copy = bench.scratch / "fleet.db", bench.scratch / "copy.db"
    costs = {"import crashes": load(bench, inputs, db)}
    bench.expect(db, "SELECT count(*) FROM crashes", fleets.SCATTERED.crashes)
    bench.epicore("hosts", "--db", db)
    costs["export"] = bench.epicore("export", "--db", fleets.copy(db, copy))
    (crash,) = bench.values(copy, "SELECT id FROM crashes WHERE symbol = 'common5::run' AND number > 4711 LIMIT 1")
    costs["delete of one crash"] = bench.epicore("delete", "--where", f"id = '{crash}'", "--db", copy)
    (crash,) = bench.values(copy, "SELECT id FROM crashes WHERE symbol GLOB 'rare*' AND number > 4711 LIMIT 1")
    costs["  of one in a function of its own"] = bench.epicore("delete", "--where", f"id = '{crash}'", "--db", copy)
    bench.expect(copy, "SELECT count(*) FROM crashes", fleets.SCATTERED.crashes - 2)
    costs["import metadata, a pod for each"] = bench.epicore("import", "metadata", inputs.pods,
                                                             "--db", fleets.copy(db, copy))
    bench.expect(copy, "SELECT count(*) FROM labels WHERE key = 'pod'", fleets.SCATTERED.crashes)
    costs["clusters --by pod"] = bench.epicore("clusters", "--by", "pod", "--db", copy)
    for name, rules in {"a new tag": inputs.tagging, "a new cluster": inputs.gathering}.items():
        costs[f"reclassify, {name}"] = reclassify(bench, fleets.copy(db, copy), rules)
    add_decided_loop(bench, inputs, db)
    for name, rules in {"a new tag": inputs.tagging, "a new cluster": inputs.gathering}.items():
        costs[f"  with a resolved loop, {name}"] = reclassify(bench, fleets.copy(db, copy), rules)
    return costs


def reclassify(bench: Bench, db: Path, rules: Path) -> Cost:
    cost = bench.epicore("reclassify", "--rules", rules, "--db", db)
    bench.expect(db, "SELECT (SELECT count(*) FROM tags WHERE tag = 'bad-access-seen') = count(*) "
                 "FROM crashes WHERE label = 'bad-access'", 1)
    return cost


def run(bench: Bench) -> None:
    inputs, other = write_inputs(bench.scratch), bench.baseline()
    ours, theirs = measure(bench, inputs), measure(other, inputs) if other else {}
    for name, cost in ours.items():
        beside = f"; the baseline {theirs[name]}: {theirs[name].seconds / cost.seconds:.1f} times" if theirs else ""
        bench.figure(name, f"{cost}{beside}")
