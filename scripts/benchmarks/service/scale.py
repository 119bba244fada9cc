"""one worker against two, on three NATS nodes; and what the service absorbs"""

import base64
import itertools
import json
import os
import random
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks import victims
from benchmarks.harness import EPICORE, ROOT, Bench
from benchmarks.nats_cluster import Cluster
from benchmarks.server import Server

SCALE = float(os.environ.get("EPICORE_BENCH_SCALE", 1))
SMALL, LARGE, LARGE_MIB, RECORDS, HOSTS = (max(int(n * SCALE), 2) for n in (12000, 16, 512, 25600, 100))
NUMBERS = itertools.count()


def post_all(service: Server, path: str, senders: list[list[bytes]]) -> tuple[float, float]:
    """Each list goes in order over a connection of its own. Gives the time, and the service's CPU time."""
    def send(bodies: list[bytes]) -> None:
        with service.connect() as connection:
            for body in bodies:
                connection.request("POST", path, body, {"Content-Type": "application/json"})
                answer = connection.getresponse()
                assert (text := answer.read()) and answer.status == 200, text

    start, cpu = time.perf_counter(), service.cpu_seconds()
    with ThreadPoolExecutor(len(senders)) as pool:
        list(pool.map(send, senders))
    return time.perf_counter() - start, service.cpu_seconds() - cpu


def new_service(bench: Bench) -> Server:
    return Server(bench.scratch / f"{next(NUMBERS)}.db", bench.environment)


def copy_packed(cores: list[Path], folder: Path, count: int) -> Path:
    """Copies under other ids, compressed with zstd."""
    folder.mkdir()
    for first, core in enumerate(cores):
        for number, packed in victims.packed_copies(core.read_bytes(), range(first, count, len(cores))):
            (folder / f"{number}.zst").write_bytes(packed)
    return folder


def drain(bench: Bench, cluster: Cluster, folder: Path, count: int, workers: int) -> tuple[float, float]:
    """The seconds to queue the folder, and from the workers' start to their exit."""
    url = f"{cluster.url}/q{next(NUMBERS)}"
    (bench.scratch / "nothing").mkdir(exist_ok=True)
    bench.epicore("ingest", bench.scratch / "nothing", "--queue", url)  # waits for the stream's leader
    queuing = bench.epicore("ingest", folder, "--queue", url).seconds
    with new_service(bench) as service:
        words = [str(EPICORE), "worker", "--queue", url, "--server", service.url, "--jobs", "1", "--until-empty"]
        start = time.perf_counter()
        running = [subprocess.Popen(words, env=bench.environment, stdout=subprocess.DEVNULL) for _ in range(workers)]
        assert not any([worker.wait() for worker in running])
        seconds = time.perf_counter() - start
    bench.expect(service.db, victims.WITH_LINES, count)
    return queuing, seconds


def measure_workers(bench: Bench, binary: Path, cores: list[Path]) -> None:
    big = victims.dump(bench.scratch / "big", binary, "slipped_rsp", "nested", 8, LARGE_MIB)
    small = copy_packed(cores, bench.scratch / "small", SMALL)
    large = copy_packed([big], bench.scratch / "large", LARGE)
    mib, packed = big.stat().st_size / 2**20, (large / "0.zst").stat().st_size / 2**20
    big.unlink()
    os.sync()
    with Cluster(bench.scratch / "nats") as cluster:
        (queuing, one), (_, two) = (drain(bench, cluster, small, SMALL, workers) for workers in (1, 2))
        bench.figure("ingest --queue", f"{SMALL / queuing:.0f} tickets/s")
        bench.figure(f"{SMALL} small cores", f"{SMALL / one:.0f}/s with one worker, {SMALL / two:.0f}/s with two")
        (_, one), (_, two) = (drain(bench, cluster, large, LARGE, workers) for workers in (1, 2))
        bench.figure(f"{LARGE} cores of {mib:.0f} MiB, {packed:.0f} MiB packed",
                     f"{LARGE * mib / one:.0f} MiB/s with one worker, {LARGE * mib / two:.0f} MiB/s with two")


def measure_records(bench: Bench, cores: list[Path]) -> None:
    """In batches as workers send them, which hold specimens only until the service has enough."""
    seed, specimen = bench.scratch / "seed.db", bench.scratch / "specimen"
    bench.epicore("ingest", *cores, "--db", seed)
    records = bench.rows("export", "--db", seed)
    extras = []
    for record in records:
        bench.epicore("show", record["id"], "--specimen", specimen, "--db", seed)
        packed = subprocess.run(["zstd", "-c", specimen], stdout=subprocess.PIPE, check=True).stdout
        extras.append({"specimen": base64.b64encode(packed).decode()})
        specimen.unlink()
    for name, specimens in (("records", False), ("records, each with a specimen", True)):
        items = [{"input": f"s3://cores/{n}", "listed_in": "s3://cores/", "stamp": f"{n + 1:x}", "crashes": [
            records[n % len(records)] | {"id": f"{n * 0x9e3779b97f4a7c15 % 2**64:016x}", "host": f"node-{n % 5000}"}
            | (extras[n % len(records)] if specimens else {})]} for n in range(RECORDS)]
        batches = [json.dumps(items[at:at + 128]).encode() for at in range(0, RECORDS, 128)]
        with new_service(bench) as service:
            seconds, cpu = post_all(service, "/api/v1/records", [batches[n::4] for n in range(4)])
        bench.expect(service.db, "SELECT count(*) FROM crashes", RECORDS)
        bench.figure(f"the service, {name}", f"{RECORDS / seconds:.0f}/s, {1e6 * cpu / RECORDS:.0f} µs of CPU each, "
                     f"{service.db.stat().st_size / RECORDS:.0f} bytes each")


def this_hosts_series(bench: Bench) -> dict[str, float]:
    db = bench.scratch / "agent.db"
    bench.epicore("agent", "--count", 1, "--db", db)
    return {row["metric"]: row["value"] for row in bench.rows("sql", "SELECT metric, value FROM samples", "--db", db)}


def measure_samples(bench: Bench) -> None:
    """An hour of each host as agents send it: six samples a minute. Each series that is not 0 here moves at random."""
    series, chance, start = this_hosts_series(bench), random.Random(1), int(time.time()) // 3600 * 3600 - 3600
    senders: list[list[bytes]] = [[] for _ in range(16)]
    for minute, host in itertools.product(range(60), range(HOSTS)):
        lines = []
        for second in range(60 * minute, 60 * minute + 60, 10):
            metrics = {name: value and value + 100 * second + chance.randrange(1000) for name, value in series.items()}
            when = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(start + second))
            lines.append(json.dumps({"host": f"node-{host}", "time": when, "boot_id": "1", "metrics": metrics}))
        senders[host % len(senders)].append("\n".join(lines).encode())
    with new_service(bench) as service:
        seconds, cpu = post_all(service, "/api/v1/samples", senders)
    bench.expect(service.db, "SELECT count(*) FROM samples WHERE host = 'node-1'", 360 * len(series))
    stored = bench.rows("sql", "SELECT avg(bytes) AS bytes FROM sampled_hosts", "--db", service.db)[0]["bytes"]
    bench.figure(f"the service, agents' posts of {len(series)} series",
                 f"{60 * HOSTS / seconds:.0f}/s, {1e6 * cpu / (60 * HOSTS):.0f} µs of CPU each; "
                 f"{stored / 1024:.1f} KiB a host and hour")


def run(bench: Bench) -> None:
    subprocess.run([ROOT / "scripts" / "setup" / "nats"], check=True)
    binary = victims.build(bench.scratch / "crash")
    cores = victims.population(bench.scratch / "cores", binary, 36)
    measure_workers(bench, binary, cores)
    measure_records(bench, cores)
    measure_samples(bench)
