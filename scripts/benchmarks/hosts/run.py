"""what `epicore run` costs the tests, and how many crashes of a burst it gets"""

import json
import subprocess
from pathlib import Path

from benchmarks.harness import EPICORE, ROOT, Bench

PROCESSES, BURST, BURSTS = 2000, 24, 10


def crashes(bench: Bench, capture: str, *command: object) -> list[dict[str, object]]:
    words = [EPICORE, "run", "--json", "--capture", capture, "--keep", "cores", "--", *command]
    done = subprocess.run([str(word) for word in words], env=bench.environment | {"EPICORE_SERVER": ""},
                          cwd=bench.scratch, capture_output=True, text=True)
    return [json.loads(line) for line in done.stdout.splitlines()]


def run(bench: Bench) -> None:
    tree = bench.scratch / "tree"
    subprocess.run(["gcc", "-g", "-pthread", ROOT / "tests" / "victims" / "tree.c", "-o", tree], check=True)
    traced = (EPICORE, "run", "--server=", "--capture", "trace", "--keep", bench.scratch / "cores", "--expect", "tree")
    for name, step, count in (("process", "/bin/true", PROCESSES), ("crash", f"{tree} fault", PROCESSES // 10)):
        loop = ("sh", "-c", f"ulimit -c 0; for i in $(seq {count}); do {step}; done; :")
        bare, wrapped = [min(bench.measure(*before, *loop) for _ in range(5)) for before in ((), traced)]
        bench.figure(f"traced, each {name}", f"{(wrapped.seconds - bare.seconds) / count * 1e3:.2f} ms more, "
                                             f"on {bare.seconds / count * 1e3:.2f} ms")
    pattern = Path("/proc/sys/kernel/core_pattern").read_text().strip()
    for capture in ("trace", "kernel"):
        found = [crash for _ in range(BURSTS) for crash in crashes(bench, capture, tree, "burst", BURST)]
        kept = sum(crash["id"] is not None for crash in found)
        bench.figure(f"{BURSTS} bursts of {BURST}, --capture {capture}",
                     f"{kept} cores, {len(found) - kept} reported lost, under the core_pattern '{pattern}'")
