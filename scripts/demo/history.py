"""The simulated counters of the demo's hosts, for the hours around each crash."""

import json
import random
from collections import defaultdict
from pathlib import Path

from demo.story import CONGESTED, DAYS, STARVED, Crash, Host, Story

PORT = '{device="mlx5_0",port="1"}'
MEMORY, SOME_MEMORY = "node_pressure_memory_stalled_seconds_total", "node_pressure_memory_waiting_seconds_total"
IO, CPU = "node_pressure_io_waiting_seconds_total", "node_pressure_cpu_waiting_seconds_total"
NOTICES = "node_infiniband_np_cnp_packets_sent_total" + PORT
MARKS = "node_infiniband_np_ecn_marked_roce_packets_received_total" + PORT
CORRECTED = 'node_edac_correctable_errors_total{controller="0"}'
QUIET_MINUTE = {MEMORY: 0.25, IO: 1.2, CPU: 4, NOTICES: 2400, 'node_network_receive_drop_total{device="eth0"}': 3}
MINUTES_A_DAY = 1440


class HostHistory:
    def __init__(self, host: Host, crashes: list[Crash], draw: random.Random):
        self.host, self.draw = host, draw
        self.minutes: set[int] = set()
        self.boosts: dict[tuple[str, int], float] = {}
        for crash in crashes:
            self.surround(crash)

    def boost(self, metric: str, last: int, heights: list[float]) -> None:
        self.boosts.update(((metric, last - ago), height) for ago, height in enumerate(reversed(heights)))

    def surround(self, crash: Crash) -> None:
        minute = int(crash.day * MINUTES_A_DAY)
        reach = 540 if crash.fault in (STARVED, CONGESTED) else 120
        self.minutes.update(range(max(minute - reach, int(self.host.first * MINUTES_A_DAY)),
                                  min(minute + reach, int(min(self.host.last, DAYS) * MINUTES_A_DAY))))
        for metric in QUIET_MINUTE:  # bursts that harm nothing
            self.boost(metric, minute + self.draw.randrange(-reach, reach), [self.draw.uniform(2, 5)] * 4)
        self.boost(IO, minute + 2, [9, 5])  # writing the core: an effect, and no cause
        if crash.fault == STARVED:
            length, peak = self.draw.randrange(9, 24), self.draw.uniform(25, 70)
            self.boost(MEMORY, minute, [1 + peak * (step / length) ** 2 for step in range(1, length + 1)])
        if crash.fault == CONGESTED:
            self.boost(NOTICES, minute + 2, [self.draw.uniform(9, 22)] * self.draw.randrange(5, 12))

    def lines(self, story: Story) -> list[str]:
        """Hosts differ in their usual levels, so that only a host's own past is a fair comparison."""
        usual = {metric: quiet * self.draw.lognormvariate(0, 0.4) for metric, quiet in QUIET_MINUTE.items()}
        totals: dict[str, float] = defaultdict(float)
        lines = []
        for minute in sorted(self.minutes):
            rises = {metric: level * self.boosts.get((metric, minute), 1) * (0.6 + 0.8 * self.draw.random())
                     for metric, level in usual.items()}
            rises |= {SOME_MEMORY: 1.6 * rises[MEMORY], MARKS: 3.1 * rises[NOTICES],
                      CORRECTED: 2 * (self.host.role == "worn memory")}
            for metric, rise in rises.items():
                totals[metric] += round(min(rise, 55), 3) if "seconds" in metric else round(rise)
            lines.append(json.dumps({"host": self.host.name, "time": story.stamp(minute / MINUTES_A_DAY),
                                     "metrics": {metric: round(total, 3) for metric, total in totals.items()}}))
        return lines


def write_samples(story: Story, path: Path) -> None:
    draw = random.Random(11)
    with path.open("w") as file:
        for host in story.hosts:
            history = HostHistory(host, [crash for crash in story.crashes if crash.host is host], draw)
            file.writelines(line + "\n" for line in history.lines(story))
