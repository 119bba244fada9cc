"""A healthy fleet, less tidy than the statistics assume: loads are log-normal and not in the inventory, traffic
follows the day, builds roll out every week, names are reused, and some hosts pin their software to a CPU."""

import csv
import functools
import hashlib
import itertools
import json
import math
import random
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from pathlib import Path
from typing import Callable, Iterator, NamedTuple, Optional

from simulation import records

START = datetime(2025, 3, 1, tzinfo=timezone.utc)
ZONES = ["ams-1", "ams-2", "iad-1", "iad-2", "sin-1"]
MODELS = ["Genoa", "Milan", "Icelake"]
PROGRAMS = ["gateway", "index", "ranker"]
ONE_OFFS = 1 / 12
EVERYDAY = ["null-deref"] * 4 + ["assertion"] * 3 + ["bad-access"] * 2 + ["heap-corruption", "abort", "call-to-null"]


def stamp(day: float) -> str:
    return (START + timedelta(days=day)).strftime("%Y-%m-%dT%H:%M:%SZ")


def day_of(time: str) -> float:
    return (datetime.fromisoformat(time.replace("Z", "+00:00")) - START) / timedelta(days=1)


@functools.cache
def weekly_build(program: str, week: int) -> str:
    return hashlib.sha1(f"{program} {week}".encode()).hexdigest()


@functools.cache
def place_members(host: str, model: str, zone: str) -> str:
    return records.members({"host": host, "cpu_model": model, "labels": {"zone": zone}})


@functools.cache
def build_members(program: str, build: str, libc: str) -> str:
    return records.members({"program": program, "build_id": build, "modules": [
        {"name": program, "build_id": build}, {"name": "libc.so.6", "version": libc}]})


@functools.lru_cache(maxsize=200_000)
def fault_members(kind: str, program: str, symbol: str, caller: str) -> str:
    return records.members({"frames": records.frames(program, symbol, caller), **records.FACTS[kind]})


@dataclass(eq=False)
class Host:
    name: str
    first: float
    last: float
    zone: str
    model: str
    cpus: int
    load: float  # beyond what its CPUs say
    pinned: Optional[int] = None
    physical: Optional[str] = None
    role: str = "healthy"  # or the name of a decoy or a fault
    faulty: bool = False


class Crash(NamedTuple):
    host: Host
    day: float
    cpu: int
    kind: str  # a key of records.FACTS
    symbol: str
    caller: str
    program: str
    build: Optional[str]  # None for the build of the week


class Fleet:
    def __init__(self, seed: int, hosts: int, days: int = 60, churn: float = 0.3, spread: float = 0.7):
        """`churn` is the part of the hosts that are short-lived, and `spread` the deviation of the log of the load."""
        self.random, self.days, self.spread = random.Random(seed), days, spread
        self.hosts: list[Host] = []
        self.crashes: list[Crash] = []
        self.bugs: list[tuple[str, str, str]] = []  # the kind, symbol and program of each, commonest first
        self.numbers = itertools.count()
        for _ in range(hosts - int(hosts * churn)):
            self.add_host(0, days)
        self.unused = self.hosts[::-1]
        while len(self.hosts) < hosts:
            self.add_reused_name(hosts - len(self.hosts))

    def add_host(self, first: float, last: float, name: str = "", zone: str = "") -> Host:
        zone = zone or self.random.choice(ZONES)
        cpus = self.random.choice([8, 24, 48, 96])
        # Most Icelakes are in one zone, which makes each a confounder of the other.
        model = self.random.choices(MODELS, [4, 4, 16 if zone == "sin-1" else 1])[0]
        host = Host(name or f"node-{next(self.numbers)}", first, min(last, self.days), zone, model, cpus,
                    self.random.lognormvariate(0, self.spread))
        if self.random.random() < 0.02:
            host.pinned = self.random.randrange(cpus)
        self.hosts.append(host)
        return host

    def add_reused_name(self, most: int) -> None:
        name, day = f"scaled-{next(self.numbers)}", self.random.uniform(0.1, self.days - 1)
        for _ in range(min(most, 3)):
            if day < self.days - 0.5:
                day = self.add_host(day, day + self.random.uniform(1, 12), name).last + self.random.uniform(0.01, 3)

    def take(self, role: str, faulty: bool = False) -> Host:
        """A long-lived host that has no role yet."""
        host = self.unused.pop()
        host.role, host.faulty = role, faulty
        return host

    def new_symbol(self) -> str:
        return f"rare{next(self.numbers)}::step"

    def moment(self, first: float, last: float) -> float:
        while True:
            day = self.random.uniform(first, last)
            if self.random.random() < 0.6 + 0.4 * math.sin(2 * math.pi * day):
                return day

    def crash(self, host: Host, kind: str, symbol: str = "", since: float = 0, day: Optional[float] = None,
              cpu: Optional[int] = None, program: str = "", build: Optional[str] = None,
              caller: str = "Request::handle") -> None:
        if cpu is None:
            cpu = self.random.randrange(host.cpus) if host.pinned is None else host.pinned
        day = self.moment(max(since, host.first), host.last) if day is None else day
        self.crashes.append(Crash(host, day, cpu, kind, symbol or self.new_symbol(), caller,
                                  program or self.random.choice(PROGRAMS), build))

    def draw(self, count: int, since: float = 0, risk: Callable[[Host], float] = lambda host: 1) -> list[Host]:
        """Hosts in proportion to their true exposure."""
        weights = [risk(h) * h.cpus * h.load * max(h.last - max(since, h.first), 0) for h in self.hosts]
        return self.random.choices(self.hosts, weights, k=count)

    def add_background(self, count: int, one_offs: float = ONE_OFFS) -> None:
        """Bugs without a cause. A part of the crashes are one-offs, and one of 40 one-offs looks like hardware."""
        bugs = self.bugs = [(self.random.choice(EVERYDAY), f"common{n}::run", self.random.choice(PROGRAMS))
                            for n in range(max(count // 50, 5))]
        drawn = self.random.choices(bugs, [1 / (rank + 1) ** 1.1 for rank in range(len(bugs))], k=count)
        for host, (kind, symbol, program) in zip(self.draw(count), drawn):
            if self.random.random() > one_offs:
                self.crash(host, kind, symbol, program=program)
            else:
                odd = self.random.random() < 1 / 40
                self.crash(host, self.random.choice(["bit-flip", "misaligned-stack"] if odd else EVERYDAY))

    @staticmethod
    def build_at(program: str, day: float, host: Host) -> str:
        """A new build each week, which takes a day to reach every zone."""
        return weekly_build(program, math.floor((day - ZONES.index(host.zone) / len(ZONES)) / 7))

    def to_lines(self, full_size: bool = False) -> Iterator[str]:
        """JSON Lines, in the order of time. They are joined from pieces, as a fleet may have millions."""
        for number, crash in enumerate(sorted(self.crashes, key=lambda each: each.day)):
            build = crash.build or self.build_at(crash.program, crash.day, crash.host)
            own = f'"id": "{hashlib.md5(b"%d" % number).hexdigest()}", "time": "{stamp(crash.day)}", "cpu": {crash.cpu}'
            pieces = [own, place_members(crash.host.name, crash.host.model, crash.host.zone),
                      build_members(crash.program, build, "2.36" if crash.host.cpus < 48 else "2.38"),
                      fault_members(crash.kind, crash.program, crash.symbol, crash.caller)]
            if full_size:
                pieces.append(records.bulk(number))
            yield f"{{{', '.join(pieces)}}}\n"

    def to_records(self) -> Iterator[records.Record]:
        return map(json.loads, self.to_lines())

    def write_inventory(self, path: Path) -> Path:
        with path.open("w", newline="") as file:
            table = csv.writer(file)
            table.writerow(["host", "from", "until", "cpu_model", "cpus", "weight", "price", "zone", "physical_host"])
            table.writerows([h.name, stamp(h.first), stamp(h.last) if h.last < self.days else "", h.model, h.cpus,
                             h.cpus, h.cpus / 25, h.zone, h.physical] for h in self.hosts)
        return path

    def write(self, folder: Path, full_size: bool = False) -> None:
        """As hosts.csv and crashes.jsonl."""
        folder.mkdir(parents=True, exist_ok=True)
        self.write_inventory(folder / "hosts.csv")
        with (folder / "crashes.jsonl").open("w") as file:
            file.writelines(self.to_lines(full_size))

    def suspects(self, rows: list[records.Record]) -> set[Host]:
        """The hosts that the rows of `epicore hosts --json` accuse."""
        by_life = {(host.name, stamp(host.first)): host for host in self.hosts}
        by_name = {host.name: host for host in self.hosts}
        return {by_life.get((row["host"], row["from"]), by_name[row["host"]])
                for row in rows if row["verdict"] == "suspect"}
