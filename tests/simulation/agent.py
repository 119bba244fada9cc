"""What the agent of a busy host with one RoCE port sends: 100 series, a third of which move."""

import json
import random
from typing import Iterator

from simulation.fleet import START

HOST = "@host@"
NETDEV = ["errs", "drop", "fifo"]


def usual_rises() -> dict[str, float]:
    """In ten seconds."""
    rises = {f'node_edac_{kind}_errors_total{{controller="{number}"}}': 0.0
             for kind in ("correctable", "uncorrectable") for number in range(2)}
    for device in "eth0", "lo":
        for way, rare in ("receive", ["frame"]), ("transmit", ["colls", "carrier"]):
            rises |= {f'node_network_{way}_{name}_total{{device="{device}"}}': rise
                      for name, rise in [("bytes", 2e9), ("packets", 2e6), *((name, 0) for name in NETDEV + rare)]}
    rdma = {"port_data_received_bytes": 1e11, "port_data_transmitted_bytes": 1e11, "port_packets_received": 3e7,
            "port_packets_transmitted": 3e7, "unicast_packets_received": 3e7, "unicast_packets_transmitted": 3e7,
            "rx_write_requests": 1e6, "rx_read_requests": 1e6, "np_cnp_packets_sent": 400,
            "rp_cnp_packets_handled": 400, "np_ecn_marked_roce_packets_received": 1200, "port_transmit_wait": 5e4,
            **{f"quiet_{number}_errors": 0 for number in range(38)}}
    return rises | {f'node_infiniband_{name}_total{{device="mlx5_0",port="1"}}': rise for name, rise in rdma.items()}


def lines(first: float, count: int, step: int = 10) -> Iterator[str]:
    """From `first` seconds after START, with HOST for the host's name. Each rise is off by up to 30%, at random."""
    draw, rises = random.Random(0), usual_rises()
    pressures = {"cpu_waiting": 0.08, "memory_waiting": 0.004, "memory_stalled": 0.002, "io_waiting": 0.02,
                 "io_stalled": 0.01}
    metrics: dict[str, float] = dict.fromkeys(rises, 0)
    for number in range(count):
        for name, rise in rises.items():
            metrics[name] += int(rise * step / 10 * (0.7 + 0.6 * draw.random())) if rise else 0
        for kind, usual in pressures.items():
            share, name = usual * (0.7 + 0.6 * draw.random()), f"node_pressure_{kind}_"
            metrics[name + "seconds_total"] = round(metrics.get(name + "seconds_total", 0) + share * step, 6)
            for seconds in 10, 60, 300:
                last = metrics.get(f"{name}avg{seconds}_ratio", usual)
                metrics[f"{name}avg{seconds}_ratio"] = round(last + (share - last) * 6 / seconds, 4)
        since = first + number * step + draw.random() / 1000
        yield json.dumps({"host": HOST, "time": round(START.timestamp() + since, 6), "boot_id": "b" * 36,
                          "monotonic": round(since + 1e6 + draw.random() / 1e5, 6), "metrics": metrics},
                         separators=(",", ":")) + "\n"
