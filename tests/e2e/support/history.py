"""Made-up samples, for tests of what is done with them."""

from datetime import datetime, timezone

import lab

START = 1772359200  # 2026-03-01T10:00:00Z
BYTES = 'node_network_receive_bytes_total{device="eth0"}'
MEMORY = "node_pressure_memory_stalled_seconds_total"


def at(seconds):
    """That long after START."""
    return datetime.fromtimestamp(START + seconds, timezone.utc).isoformat().replace("+00:00", "Z")


def sample(seconds, metrics, host="a", **fields):
    """`metrics` is a dict, or the value of BYTES."""
    return {"host": host, "time": at(seconds), "metrics": metrics if isinstance(metrics, dict) else {BYTES: metrics},
            **fields}


def load(db, samples, *options, **run_options):
    """Imports them, and gives the summary."""
    path = lab.write_lines(db.with_suffix(".samples"), samples)
    (summary,) = lab.rows("import", "samples", path, "--db", db, *options, **run_options)
    return summary


def stored(db, columns="value", where="1"):
    rows = lab.sql(db, f"SELECT {columns} FROM samples WHERE {where} ORDER BY host, unix_time, metric")
    return [tuple(row.values()) if len(row) > 1 else next(iter(row.values())) for row in rows]
