"""Hosts' counters, with crashes that follow them and crashes that only seem to."""

import hashlib
import json
import math
import random
from pathlib import Path
from typing import Iterator

from simulation import records
from simulation.fleet import stamp

MEMORY, IO = "node_pressure_memory_stalled_seconds_total", "node_pressure_io_waiting_seconds_total"
NOTICES = 'node_infiniband_np_cnp_packets_sent_total{device="mlx5_0",port="1"}'
TRAFFIC, DROPS = (f'node_network_receive_{what}_total{{device="eth0"}}' for what in ("bytes", "drop"))
AVAILABLE = "node_memory_MemAvailable_bytes"
QUIET_MINUTE = {MEMORY: 0.1, IO: 0.4, NOTICES: 900, TRAFFIC: 3e9, DROPS: 0.02, AVAILABLE: 4e10}
DAY = 1440
DECOYS = ["on_a_noisy_host", "writes_a_big_core", "dated_by_its_file", "follows_the_day", "loops", "after_a_reboot",
          "one_bad_release"]


def load_at(minute: float) -> float:
    return 1 + 0.6 * math.sin(2 * math.pi * minute / DAY)


class CounterFleet:
    """Traffic follows the day, every counter wanders and has bursts of its own, and each host reboots once."""

    def __init__(self, seed: int, hosts: int, minutes: int):
        self.random, self.minutes = random.Random(seed), minutes
        self.hosts = [f"node-{number}" for number in range(hosts)]
        self.reboots = {host: self.random.randrange(100, minutes - 100) for host in self.hosts}
        self.boosts: dict[tuple[str, str, int], float] = {}
        self.crashes: list[records.Record] = []
        for host in self.hosts:
            for metric in [MEMORY, IO, NOTICES, TRAFFIC] * (3 * minutes // DAY):
                self.burst(host, metric, self.random.randrange(minutes), self.random.uniform(2, 8))

    def burst(self, host: str, metric: str, last: int, times: float, length: int = 5) -> None:
        self.boosts.update(((host, metric, last - ago), times) for ago in range(length))

    def somewhere(self) -> tuple[str, int]:
        return self.random.choice(self.hosts), self.random.randrange(30, self.minutes - 30)

    def crash(self, symbol: str, host: str, minute: float, **fields: object) -> None:
        self.crashes.append({"id": hashlib.md5(str(len(self.crashes)).encode()).hexdigest(), "host": host,
                             "time": stamp((minute + self.random.uniform(0.02, 0.98)) / DAY), "program": "index",
                             "frames": records.frames("index", symbol, "Request::handle"),
                             **records.FACTS["null-deref"], **fields})

    def add_follower(self, symbol: str, metric: str, crashes: int, share: float = 0.8, times: float = 6) -> None:
        for _ in range(crashes):
            host, minute = self.somewhere()
            self.crash(symbol, host, minute)
            if self.random.random() < share:
                self.burst(host, metric, minute, times)

    def add_decoys(self, crashes: int) -> None:
        for _ in range(crashes):
            self.crash("on_a_noisy_host", self.hosts[0], self.somewhere()[1])
            host, minute = self.somewhere()
            self.crash("writes_a_big_core", host, minute)
            self.burst(host, IO, minute + 4, 9, length=4)
            host, minute = self.somewhere()
            self.crash("dated_by_its_file", host, minute, time_from="file-time", core_size=15 << 30)
            self.burst(host, IO, minute, 9, length=4)
        minutes = range(30, self.minutes - 30)
        for minute in self.random.choices(minutes, [load_at(each) for each in minutes], k=4 * crashes):
            self.crash("follows_the_day", self.random.choice(self.hosts), minute)
        (looping, loop), (_, release) = self.somewhere(), self.somewhere()
        self.burst(looping, NOTICES, loop + 25, 9, length=30)
        for number in range(crashes):
            self.crash("loops", looping, loop + 25 * number / crashes)
        for host in self.hosts:
            self.crash("after_a_reboot", host, self.reboots[host] + 3)
            self.crash("one_bad_release", host, release)
            self.burst(host, TRAFFIC, release, 9)

    def samples_of(self, host: str) -> Iterator[records.Record]:
        draw = self.random
        usual = {metric: quiet * draw.lognormvariate(0, 0.4) for metric, quiet in QUIET_MINUTE.items()}
        usual[IO] *= 8 if host == self.hosts[0] else 1
        totals, drift = {metric: round(1e4 * level) * 1.0 for metric, level in usual.items()}, 0.0
        for minute in range(self.minutes):
            if minute == self.reboots[host]:
                totals = dict.fromkeys(totals, 0.0)
            drift = 0.98 * drift + draw.gauss(0, 0.03)
            for metric, quiet in usual.items():
                level = quiet * self.boosts.get((host, metric, minute), 1) * math.exp(drift)
                if metric == AVAILABLE:
                    totals[metric] = round(level)
                elif metric == DROPS:
                    totals[metric] += draw.random() < level
                else:
                    level *= load_at(minute) * (0.5 + draw.random())
                    totals[metric] = round(totals[metric] + min(level, 59), 6) if "seconds" in metric else round(
                        totals[metric] + level)
            yield {"host": host, "time": stamp(minute / DAY), "boot_id": f"boot-{minute >= self.reboots[host]:d}",
                   "metrics": totals}

    def write(self, folder: Path) -> None:
        """As crashes.jsonl and samples.jsonl."""
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "crashes.jsonl").write_text("".join(json.dumps(crash) + "\n" for crash in self.crashes))
        with (folder / "samples.jsonl").open("w") as file:
            file.writelines(json.dumps(sample) + "\n" for host in self.hosts for sample in self.samples_of(host))
