"""the longest wait of an upload while each command writes, at 400,000 crashes of which a quarter are one loop"""

import itertools
import json
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor

from benchmarks.harness import Bench, duration
from benchmarks.server import Server
from benchmarks.statistics import bulk

PAUSE, GATED, GATED_UPLOAD = 0.05, 5, "/api/v1/records?baseline=branch=main"


def longest_wait(server: Server, records: Iterator[bytes], work: Callable[[], float]) -> str:
    """The uploads join the loop's cluster."""
    ending, waits = threading.Event(), []

    def upload() -> None:
        while not ending.is_set():
            waits.append(server.fetch("/api/v1/records", next(records))[0])
            ending.wait(PAUSE)

    with ThreadPoolExecutor(1) as pool:
        uploading = pool.submit(upload)
        try:
            seconds = work()
        finally:
            ending.set()
        uploading.result()
    return f"{duration(max(waits))}, in {len(waits)} uploads over {duration(seconds)}"


def run(bench: Bench) -> None:
    inputs, db = bulk.write_inputs(bench.scratch), bench.scratch / "fleet.db"
    bulk.load(bench, inputs, db)
    bulk.add_decided_loop(bench, inputs, db)
    with inputs.looping.open() as looping:
        record = json.loads(looping.readline())
    records = (json.dumps(record | {"id": f"ff{number:030x}"}).encode() for number in itertools.count())
    loop, other = (cluster["id"] for cluster in bench.rows("clusters", "--limit", 2, "--db", db))
    commands: dict[str, list[object]] = {
        "the first search": ["search", "SIGBUS"],
        "the statistics": ["hosts"],
        "reclassify, a new tag": ["reclassify", "--rules", inputs.tagging],
        "reclassify, a new cluster": ["reclassify", "--rules", inputs.gathering],
        "reclassify --built-in": ["reclassify", "--built-in"],
        "merge of the loop": ["merge", other, loop],
        "undo of that": ["undo", other],
        "triage of the loop": ["triage", loop, "ignored"],
        "import metadata": ["import", "metadata", inputs.pods],
        "import hosts": ["import", "hosts", inputs.records.with_name("hosts.csv")],
        "backup": ["backup", bench.scratch / "backup.db"],
        "delete of a third": ["delete", "--where", "program = 'ranker'"],
        "import crashes": ["import", "crashes", inputs.records],
        "prune": ["prune"]}
    with Server(db, bench.environment) as server:
        gated = [next(records) for _ in range(GATED)]
        bench.figure(f"{GATED} uploads with a baseline", longest_wait(
            server, records, lambda: sum(server.fetch(GATED_UPLOAD, each)[0] for each in gated)))
        for name, words in commands.items():
            bench.figure(name, longest_wait(server, records, lambda: bench.epicore(*words, "--db", db).seconds))
