"""What every topic uses: a scratch folder, timed commands, and a line for each figure."""

import json
import math
import os
import re
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
EPICORE = Path(os.environ.get("EPICORE", ROOT / "build" / "epicore")).resolve()
ON_ONE_CPU = ("taskset", "--cpu-list", min(os.sched_getaffinity(0)))


@dataclass(frozen=True, order=True)
class Cost:
    seconds: float
    cpu_seconds: float  # of the command and its children
    peak_mib: float  # resident, in the largest of them

    def __str__(self) -> str:
        return f"{duration(self.seconds)}, {self.peak_mib:.0f} MiB"


def duration(seconds: float) -> str:
    return f"{seconds * 1e3:.0f} ms" if seconds < 1 else f"{seconds:.1f} s"


def percentile(seconds: list[float], part: float) -> float:
    """In milliseconds, by nearest rank."""
    return 1000 * sorted(seconds)[math.ceil(part * len(seconds)) - 1]


def warm(*files: Path) -> None:
    """Brings them into the page cache, with nothing left to write."""
    os.sync()
    subprocess.run(["cat", *files], stdout=subprocess.DEVNULL, check=True)


def describe_machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return f"{len(os.sched_getaffinity(0))} CPUs, {model[1] if model else os.uname().machine}"


class Bench:
    def __init__(self, scratch: Path, kept: Path, program: Path = EPICORE):
        """`scratch` is the topic's own, and `kept` lasts for the whole run."""
        self.scratch, self.kept, self.program = scratch, kept, program
        scratch.mkdir(exist_ok=True)
        # Neither epicore nor a peer may go to the user's symbol servers, or fill the user's cache.
        inherited = {key: value for key, value in os.environ.items() if not key.lower().endswith("_proxy")}
        self.environment = inherited | {"DEBUGINFOD_URLS": "", "XDG_CACHE_HOME": str(scratch / "cache")}

    def baseline(self) -> "Bench | None":
        """The same with another build of epicore, if one is named."""
        other = os.environ.get("EPICORE_BASELINE")
        return Bench(self.scratch / "baseline", self.kept, Path(other).resolve()) if other else None

    def measure(self, *command: object, check: bool = True) -> Cost:
        """Runs a command with its output discarded. With `check`, a failure ends the benchmark."""
        words, usage = [str(word) for word in command], self.scratch / "usage"
        start = time.perf_counter()
        # A child of Python would count Python's memory as its own.
        done = subprocess.run(["/usr/bin/time", "-f", "%U %S %M", "-o", usage, *words], env=self.environment,
                              stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, errors="replace")
        seconds = time.perf_counter() - start
        if check and done.returncode:
            sys.exit(f"{' '.join(words)} failed: {done.stderr[-1000:]}")
        user, system, kib = map(float, usage.read_text().split()[-3:])
        return Cost(seconds, user + system, kib / 1024)

    def epicore(self, *arguments: object) -> Cost:
        return self.measure(self.program, *arguments)

    def rows(self, *arguments: object) -> list[dict[str, Any]]:
        """What a command prints with --json."""
        done = subprocess.run([self.program, *map(str, arguments), "--json"], env=self.environment, check=True,
                              stdout=subprocess.PIPE, text=True)
        return [json.loads(line) for line in done.stdout.splitlines()]

    def values(self, db: Path, query: str) -> list[Any]:
        """The first column of a query's rows."""
        return [next(iter(row.values())) for row in self.rows("sql", query, "--db", db)]

    def expect(self, db: Path, query: str, expected: object) -> None:
        """Ends the benchmark unless a query gives this one value: a fast wrong answer is no figure."""
        (found,) = self.values(db, query)
        if found != expected:
            sys.exit(f"{query} gave {found}, not {expected}")

    def figure(self, name: str, value: str) -> None:
        print(f"  {name:<44} {value}", flush=True)
