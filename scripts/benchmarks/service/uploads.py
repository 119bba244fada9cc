"""the service under 50 uploaders and repeated kill -9, and one large upload"""

import collections
import http.client
import itertools
import json
import os
import random
import subprocess
import sys
import threading
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Callable

from benchmarks import victims
from benchmarks.harness import Bench
from benchmarks.server import Server

UPLOADERS, KILLS, STEADY_SECONDS, LARGE_GIB = 50, 50, 15, 10
RECORDS_A_BATCH = 10


@dataclass
class Load:
    """Uploaders that send new things for ever, and send each again until it is acknowledged."""
    server: Server
    make: Callable[[int], tuple[str, bytes]]
    acknowledged: dict[str, list[int]] = field(default_factory=lambda: collections.defaultdict(list))
    seconds: list[float] = field(default_factory=list)
    broken_off: list[int] = field(default_factory=list)
    refusals: list[bytes] = field(default_factory=list)
    ending: threading.Event = field(default_factory=threading.Event)

    def send(self, route: str, body: bytes, number: int) -> bool:
        began = time.perf_counter()
        with self.server.connect() as connection:
            try:
                connection.request("PUT", f"/api/v1/{route}", body)
                response = connection.getresponse()
                answer = response.read()
            except ConnectionRefusedError:
                return False
            except (OSError, http.client.HTTPException):
                self.broken_off.append(number)
                return False
        if response.status != 200:
            self.refusals.append(answer)
            return False
        self.seconds.append(time.perf_counter() - began)
        self.acknowledged[route.partition("?")[0]].append(number)
        return True

    def upload(self, numbers: "itertools.count[int]") -> None:
        while not self.ending.is_set():
            number = next(numbers)
            route, body = self.make(number)
            while not (self.server.port and self.send(route, body, number)) and not self.ending.wait(0.02):
                pass

    def run(self, meanwhile: Callable[[], None]) -> None:
        """The service is killed at the end, with uploads under way."""
        numbers = itertools.count(1)
        threads = [threading.Thread(target=self.upload, args=(numbers,)) for _ in range(UPLOADERS)]
        for thread in threads:
            thread.start()
        try:
            meanwhile()
        finally:
            self.ending.set()
            self.server.kill()
            for thread in threads:
                thread.join()

    def await_more(self, count: int) -> None:
        wanted, deadline = len(self.seconds) + count, time.monotonic() + 120
        while len(self.seconds) < wanted:
            if time.monotonic() > deadline or self.refusals:
                raise RuntimeError(f"the service takes no uploads: {self.refusals[:3]}")
            time.sleep(0.002)


@dataclass
class Uploads:
    """Each kind of upload, with a number in it that can be looked for afterwards."""
    core: Callable[[int], bytes]
    binary: bytes
    record: dict[str, Any]

    def build_id(self, number: int) -> str:
        return f"{number:0{len(self.record['build_id'])}x}"

    def of_core(self, number: int) -> tuple[str, bytes]:
        return f"cores?source=core-{number}", self.core(number)

    def of_any(self, number: int) -> tuple[str, bytes]:
        if number % 8 == 5:
            batch = [self.record | {"id": f"{number:x}f{n}", "source": f"batch-{number}"}
                     for n in range(RECORDS_A_BATCH)]
            return "records", json.dumps(batch).encode()
        if number % 8 == 6:
            old, new = bytes.fromhex(self.record["build_id"]), bytes.fromhex(self.build_id(number))
            return "symbols", self.binary.replace(old, new)
        if number % 8 == 7:
            sample = {"host": f"host-{number}", "time": int(time.time()), "metrics": {"node_load1": number}}
            return "samples", json.dumps(sample).encode()
        return self.of_core(number)


def count_lost(bench: Bench, load: Load, uploads: Uploads) -> int:
    db, acknowledged = load.server.db, load.acknowledged
    bench.expect(db, "PRAGMA integrity_check", "ok")
    crashes = collections.Counter(row["source"] for row in bench.rows("sql", "SELECT source FROM crashes", "--db", db))
    hosts = {row["host"] for row in bench.rows("sql", "SELECT DISTINCT host FROM samples", "--db", db)}

    def has_binary(number: int) -> bool:
        path = Path(f"{db}.symbols") / uploads.build_id(number) / "executable"
        return path.exists() and path.read_bytes() == uploads.of_any(number)[1]

    return (sum(crashes[f"core-{number}"] != 1 for number in acknowledged["cores"])
            + sum(crashes[f"batch-{number}"] != RECORDS_A_BATCH for number in acknowledged["records"])
            + sum(not has_binary(number) for number in acknowledged["symbols"])
            + sum(f"host-{number}" not in hosts for number in acknowledged["samples"]))


def storm(bench: Bench, uploads: Uploads, kills: int, most_between: int) -> tuple[Load, int]:
    """Kills the service each time after a random number of acknowledgements. Gives the uploads that were lost."""
    load, chance = Load(Server(bench.scratch / "storm.db", bench.environment), uploads.of_any), random.Random(1)

    def kill_repeatedly() -> None:
        for kill in range(kills):
            if kill:
                load.server.kill()
                load.server.start()
            load.await_more(chance.randint(1, most_between))

    load.run(kill_repeatedly)
    return load, count_lost(bench, load, uploads)


def steady(bench: Bench, uploads: Uploads, binary: Path) -> None:
    server = Server(bench.scratch / "steady.db", bench.environment)
    load, peak = Load(server, uploads.of_core), []
    load.send("symbols", binary.read_bytes(), 0)

    def wait() -> None:
        time.sleep(STEADY_SECONDS)
        peak.append(server.peak_mib())

    load.run(wait)
    bench.expect(server.db, f"SELECT ({victims.WITH_LINES}) >= {len(load.acknowledged['cores'])}", 1)
    seconds = sorted(load.seconds)
    bench.figure(f"{UPLOADERS} uploaders of {len(uploads.core(1)) >> 10} KiB cores",
                 f"{len(seconds) / STEADY_SECONDS:.0f} a second; median {1000 * seconds[len(seconds) // 2]:.0f} ms, "
                 f"95th percentile {1000 * seconds[len(seconds) * 95 // 100]:.0f} ms; {peak[0]:.0f} MiB")


def large(bench: Bench, core: bytes) -> None:
    """The core is followed by bytes that are no holes, which the service must store though nothing reads them."""
    with Server(bench.scratch / "large.db", bench.environment) as server:
        filler, began = os.urandom(1 << 20), time.perf_counter()
        words = ["curl", "-sSf", "-o", os.devnull, "-T", "-", f"{server.url}/api/v1/cores"]
        with subprocess.Popen(words, stdin=subprocess.PIPE, env=bench.environment) as curl:
            assert curl.stdin
            curl.stdin.writelines([core, *[filler] * int(LARGE_GIB * 1024)])
        seconds, peak = time.perf_counter() - began, server.peak_mib()
    bench.expect(server.db, "SELECT core_size FROM crashes", len(core) + (int(LARGE_GIB * 1024) << 20))
    bench.figure(f"one upload of {LARGE_GIB} GiB by curl -T", f"{seconds:.1f} s; {peak:.0f} MiB")


def run(bench: Bench) -> None:
    binary = victims.build(bench.scratch / "crash")
    core = victims.dump(bench.scratch / "core", binary, "null_deref", "nested")
    image = core.read_bytes()
    uploads = Uploads(lambda number: victims.with_another_id(image, number), binary.read_bytes(),
                      bench.rows("analyze", core)[0])
    steady(bench, uploads, binary)
    load, lost = storm(bench, uploads, KILLS, 300)
    kinds = ", ".join(f"{len(numbers)} {kind}" for kind, numbers in sorted(load.acknowledged.items()))
    bench.figure(f"{UPLOADERS} uploaders and {KILLS} times kill -9",
                 f"{lost} lost of {len(load.seconds)} acknowledged ({kinds}); {len(load.broken_off)} broken off")
    if lost:
        sys.exit("acknowledged uploads were lost")
    large(bench, image)
