"""Import and statistics of a million crashes on 20,000 hosts, and of a tenth of that."""

from benchmarks.harness import Bench, Cost
from simulation.plants import eventful_fleet


def measure(bench: Bench, hosts: int, crashes: int) -> tuple[Cost, Cost]:
    folder = bench.scratch / str(crashes)
    db, fleet = folder / "fleet.db", eventful_fleet(1, hosts, crashes)
    fleet.write(folder, full_size=True)
    bench.epicore("import", "hosts", folder / "hosts.csv", "--db", db)
    loading = bench.epicore("import", "crashes", folder / "crashes.jsonl", "--db", db)
    (folder / "crashes.jsonl").unlink()
    bench.expect(db, "SELECT count(*) FROM crashes", crashes)
    statistics = bench.epicore("clusters", "--db", db)
    accused = fleet.suspects(bench.rows("hosts", "--db", db))

    name = f"{crashes:,} on {hosts:,} hosts"
    bench.figure(f"{name}: import", f"{crashes / loading.seconds:,.0f} records/s, {loading.peak_mib:.0f} MiB")
    bench.figure("  all verdicts and factors", f"{statistics.seconds:.2f} s, {statistics.peak_mib:.0f} MiB")
    found, planted = (sum(host.faulty for host in some) for some in (accused, fleet.hosts))
    bench.figure("  hosts accused", f"{found} of {planted} faulty, {len(accused) - found} healthy")
    size = sum(file.stat().st_size for file in folder.glob(f"{db.name}*"))
    bench.figure("  database", f"{size / crashes:.0f} bytes a crash")
    again = bench.epicore("hosts", "--suspect", "--db", db)
    bench.figure("  hosts --suspect, from the snapshot", f"{again.seconds:.2f} s")
    study = bench.epicore("study", "--where", "program = 'index'", "--db", db)
    bench.figure("  study of a third of them", f"{study.seconds:.2f} s, {study.peak_mib:.0f} MiB")
    return loading, statistics


def run(bench: Bench) -> None:
    large, small = measure(bench, 20_000, 1_000_000), measure(bench, 2_000, 100_000)
    for name, less, more in zip(("import", "statistics"), small, large):
        bench.figure(f"ten times the data: {name}", f"{more.seconds / less.seconds:.1f} times the time")
