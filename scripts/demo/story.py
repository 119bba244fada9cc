"""The simulated part of the demo: which host each crash is said to have happened on, and when."""

import csv
import random
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from pathlib import Path
from typing import Any, NamedTuple, Optional

DAYS, BAD_HOST_FAILS = 42, 24
REGIONS = ["us-east", "us-west", "eu-central", "ap-south"]
MODELS = {"AMD EPYC 7763": 64, "AMD EPYC 9654": 96, "Intel Xeon 8272CL": 32}
OLD_MODEL, BAD_REGION = "Intel Xeon 8272CL", "us-west"
HOT_SITE = "updateDocument"
STARVED, CONGESTED = "out_of_memory", "late_replica"  # the faults that follow a host's counters
OTHER_SITES = ["checksum", "addPosting", "countMatches", "mergeSegments", "append", "checkpoint", "insertNode",
               "findDocument", "runQuery", "evictOldest", "compact"]


@dataclass
class Host:
    name: str
    first: float
    last: float
    region: str
    model: str
    weight: float = 1
    role: str = ""


class Crash(NamedTuple):
    fault: str  # as the service names them
    site: str
    passes: int
    host: Host
    day: float
    cpu: int


class Story:
    def __init__(self, scale: float):
        """`scale` multiplies the numbers of crashes, but not below what the story needs."""
        self.random, self.scale = random.Random(7), scale
        self.start = datetime.now(timezone.utc).replace(minute=0, second=0, microsecond=0) - timedelta(days=DAYS)
        self.hosts: list[Host] = []
        self.crashes: list[Crash] = []
        for _ in range(90):
            self.add_host(0, DAYS)
        for _ in range(60):
            first = self.random.uniform(1, DAYS - 2)
            self.add_host(first, min(first + self.random.uniform(2, 9), DAYS))
        self.add_decoys()
        self.add_bugs()
        self.add_bad_physical_host()
        self.add_starved_and_congested()
        self.spread("lock_order", "takeSnapshot", self.scaled(22, 2))
        self.crashes.sort(key=lambda crash: crash.day)

    def add_host(self, first: float, last: float, region: str = "", model: str = "") -> Host:
        region = region or self.random.choice(REGIONS)
        # The old model is mostly in one region, which will look guilty by association.
        model = model or self.random.choices(list(MODELS), [5, 5, 25 if region == "ap-south" else 0.5])[0]
        self.hosts.append(Host(f"vm-{self.random.getrandbits(24):06x}", first, last, region, model))
        return self.hosts[-1]

    def crash(self, fault: str, site: str, host: Host, since: float = 0, day: Optional[float] = None) -> None:
        day = self.random.uniform(max(since, host.first), host.last) if day is None else day
        self.crashes.append(Crash(fault, site, self.random.randrange(20), host, day,
                                  self.random.randrange(MODELS[host.model])))

    def scaled(self, count: int, least: int) -> int:
        return max(round(count * self.scale), least)

    def spread(self, fault: str, site: str, count: int, since: float = 0, model: str = "") -> None:
        hosts = [host for host in self.hosts if host.last > since and model in ("", host.model)]
        exposure = [host.weight * (host.last - max(since, host.first)) for host in hosts]
        for host in self.random.choices(hosts, exposure, k=count):
            self.crash(fault, site, host, since)

    def add_decoys(self) -> None:
        """Healthy hosts that crash far more than the bad one."""
        looping, busy, full, hanging = self.hosts[:4]
        looping.role, busy.role, full.role, hanging.role = "crash loop", "busy", "full disk", "watchdog"
        busy.weight = 12
        for number in range(self.scaled(36, 10)):
            self.crash("null_pointer", "parseField", looping, day=33 + number / 288)
        for _ in range(self.scaled(14, 2)):
            self.crash("disk_full", self.random.choice(["append", "checkpoint"]), full, since=DAYS - 4)
        for _ in range(self.scaled(12, 2)):
            self.crash("hang", self.random.choice(["runQuery", "compact"]), hanging)

    def add_bugs(self) -> None:
        self.spread("null_return", HOT_SITE, self.scaled(64, 14))
        self.spread("race", HOT_SITE, self.scaled(16, 2))
        self.spread("null_pointer", "runQuery", self.scaled(40, 3))
        self.spread("stale_pointer", "countMatches", self.scaled(14, 0))
        self.spread("double_free", "evictOldest", self.scaled(8, 0))
        self.spread("new_instruction", "mergeSegments", self.scaled(26, 0), model=OLD_MODEL)
        self.spread("bad_invariant", "addPosting", self.scaled(3, 0))
        self.spread("bad_invariant", "addPosting", self.scaled(30, 0), since=DAYS - 10)

    def add_bad_physical_host(self) -> None:
        """Nothing names it: it shows only as four young virtual machines in a row, the last still running."""
        lifetime = (DAYS - BAD_HOST_FAILS) / 4
        for number in range(4):
            first = BAD_HOST_FAILS + number * lifetime
            guest = self.add_host(first, first + lifetime - (0.05 if number < 3 else 0), BAD_REGION, "AMD EPYC 7763")
            guest.role = "bad physical host"
            for site in OTHER_SITES[number::4] + [HOT_SITE] * self.scaled(3, 1):
                self.crash("slip", site, guest)

    def add_starved_and_congested(self) -> None:
        """They are spread over the fleet as any bug is. Only the hosts' counters say more: see history.py."""
        self.spread(STARVED, "insertNode", self.scaled(34, 8))
        self.spread(CONGESTED, "findDocument", self.scaled(28, 8))
        next(crash.host for crash in self.crashes if not crash.host.role).role = "worn memory"

    def stamp(self, day: float) -> str:
        return (self.start + timedelta(seconds=round(day * 86400))).strftime("%Y-%m-%dT%H:%M:%SZ")

    def sidecar(self, crash: Crash) -> dict[str, Any]:
        return {"time": self.stamp(crash.day), "host": crash.host.name, "cpu": crash.cpu, "cpu_model": crash.host.model,
                "labels": {"region": crash.host.region, "simulated": "host and time"}}

    def write_inventory(self, path: Path) -> None:
        with path.open("w", newline="") as file:
            table = csv.writer(file)
            table.writerow(["host", "from", "until", "cpu_model", "cpus", "weight", "price", "region"])
            table.writerows([host.name, self.stamp(host.first), self.stamp(host.last) if host.last < DAYS else "",
                             host.model, MODELS[host.model], host.weight, MODELS[host.model] / 25, host.region]
                            for host in self.hosts)

    def write_answers(self, path: Path) -> None:
        """What was planted, to check the verdicts against. epicore never reads it."""
        path.write_text("".join(f"{host.name}\t{host.role}\n" for host in self.hosts if host.role))
