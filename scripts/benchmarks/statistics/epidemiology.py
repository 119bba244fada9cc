"""Import and statistics of a million crashes on 20,000 hosts, and of a tenth of that."""

from pathlib import Path

from benchmarks import fleets
from benchmarks.harness import Bench, Cost, warm
from simulation.fleet import Fleet


def load(benches: list[Bench], fleet: Fleet) -> list[list[Cost]]:
    """Into a database of each one's own. It gives each one's cost for each piece."""
    costs: list[list[Cost]] = [[] for _ in benches]
    for bench in benches:
        database_of(bench).unlink(missing_ok=True)
        fleets.import_inventory(bench, fleet, database_of(bench))
    for piece in fleets.pieces(fleet, benches[0].scratch / "crashes.jsonl"):
        for bench, spent in zip(benches, costs):
            spent.append(fleets.import_records(bench, piece, database_of(bench)))
    return costs


def database_of(bench: Bench) -> Path:
    return bench.scratch / "fleet.db"


def survey(bench: Bench) -> Cost:
    warm(database_of(bench))
    return bench.epicore("clusters", "--db", database_of(bench))


def measure(bench: Bench, size: fleets.Size, other: Bench | None = None) -> Path:
    db, fleet = database_of(bench), size.simulate()
    loading, *others = load([bench, other] if other else [bench], fleet)
    fleet.crashes.clear()
    bench.expect(db, "SELECT count(*) FROM crashes", size.crashes)
    seconds = sum(piece.seconds for piece in loading)
    bench.figure(f"{size}: import", f"{size.crashes / seconds:,.0f} records/s, "
                 f"{max(piece.peak_mib for piece in loading):.0f} MiB")
    if len(loading) > 1:
        bench.figure("  each million", ", ".join(f"{piece.seconds:.0f} s" for piece in loading))
    statistics = survey(bench)
    bench.figure("  all verdicts and factors", str(statistics))
    if other:
        theirs = survey(other)
        bench.figure("  the baseline's import", f"{others[0][0]}: {others[0][0].seconds / seconds:.1f} times ours")
        bench.figure("  the baseline's statistics", f"{theirs}: {theirs.seconds / statistics.seconds:.1f} times ours")
    accused = fleet.suspects(bench.rows("hosts", "--db", db))
    found, planted = (sum(host.faulty for host in some) for some in (accused, fleet.hosts))
    bench.figure("  hosts accused", f"{found} of {planted} faulty, {len(accused) - found} healthy")
    bench.figure("  database", f"{db.stat().st_size / size.crashes:.0f} bytes a crash")
    bench.figure("  hosts --suspect, from the snapshot", str(bench.epicore("hosts", "--suspect", "--db", db)))
    bench.figure("  study of a third of them", str(bench.epicore("study", "--where", "program = 'index'", "--db", db)))
    return db


def run(bench: Bench) -> None:
    measure(bench, fleets.USUAL)
    measure(bench, fleets.LARGE, bench.baseline())
