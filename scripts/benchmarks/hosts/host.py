"""the cost of the agent at its default pace, and of capture"""

import contextlib
import os
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks import victims
from benchmarks.harness import EPICORE, Bench
from benchmarks.server import Server, mib

SECONDS = int(os.environ.get("EPICORE_BENCH_SECONDS", 960))  # long enough for the store to merge its fresh samples
CARDS, PORT_COUNTERS, CORE_MIB = 8, 55, 1024
TOKEN = {"EPICORE_TOKEN": "bench-0123456789abcdef"}


def gpu_node(root: Path) -> Path:
    """This machine's /proc, and eight RDMA cards whose counters are links to the loopback's in the real sysfs."""
    (root / "sys/class/net").mkdir(parents=True)
    (root / "proc").symlink_to("/proc")
    for card in range(CARDS):
        (root / f"sys/class/net/ib{card}").symlink_to("/sys/class/net/lo")
        counters = root / f"sys/class/infiniband/mlx5_{card}/ports/1/hw_counters"
        counters.mkdir(parents=True)
        for number in range(PORT_COUNTERS):
            (counters / f"roce_counter_{number}").symlink_to("/sys/class/net/lo/statistics/rx_bytes")
    return root


@contextlib.contextmanager
def started(bench: Bench, *words: object, **variables: str) -> Iterator["subprocess.Popen[str]"]:
    with subprocess.Popen([EPICORE, *map(str, words)], env=bench.environment | TOKEN | variables, text=True,
                          stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.terminate()


def certificate(folder: Path) -> tuple[Path, Path, Path]:
    """A certificate, its key, and the system's authorities with it added, since loading those is a cost."""
    cert, key, trusted = folder / "cert.pem", folder / "key.pem", folder / "trusted.pem"
    subprocess.run(["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=bench", "-addext",
                    "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", cert], check=True, capture_output=True)
    trusted.write_text(Path("/etc/ssl/certs/ca-certificates.crt").read_text() + cert.read_text())
    return cert, key, trusted


def cpu_seconds(pid: int) -> float:
    """Of the main thread, to the nanosecond: clock ticks are too coarse for so small a share."""
    return int(Path(f"/proc/{pid}/schedstat").read_text().split()[0]) / 1e9


def measure_agents(bench: Bench) -> None:
    scratch = bench.scratch
    cert, key, trusted = certificate(scratch)
    with contextlib.ExitStack() as stack:
        plain = stack.enter_context(Server(scratch / "http.db", bench.environment | TOKEN)).url
        secure = stack.enter_context(Server(scratch / "https.db", bench.environment | TOKEN, "--cert", cert,
                                            "--key", key)).url
        outlets = {"database": ["--db", str(scratch / "database.db")], "http": ["--server", plain],
                   "https": ["--server", secure]}
        agents = {}
        for machine, root in (("this machine", Path("/")), (f"{CARDS} RDMA cards", gpu_node(scratch / "node"))):
            for outlet, flags in outlets.items():
                spool = ["--spool", scratch / f"{machine} {outlet}"] * (outlet != "database")
                agents[machine, outlet] = stack.enter_context(started(
                    bench, "agent", "--root", root, "--host", machine, *flags, *spool, CURL_CA_BUNDLE=str(trusted))).pid
                time.sleep(0.5)
        time.sleep(2)
        before = {name: cpu_seconds(pid) for name, pid in agents.items()}
        time.sleep(SECONDS)
        for name, pid in agents.items():
            bench.figure(f"agent on {name[0]}, to {name[1]}",
                         f"{(cpu_seconds(pid) - before[name]) / SECONDS:.3%} of a CPU; {mib(pid, 'VmRSS'):.1f} MiB "
                         f"resident, {mib(pid):.1f} at the peak")
    for machine, outlet in agents:
        bench.expect(scratch / f"{outlet}.db", f"SELECT count(DISTINCT unix_time) >= {SECONDS // 10} FROM samples "
                     f"WHERE host = '{machine}'", 1)


def measure_capture(bench: Bench) -> None:
    program = victims.build(bench.scratch / "crash")
    core = victims.dump(bench.scratch / "core", program, "null_deref", "none", "1", str(CORE_MIB))
    for name in ("whole", "specimen"):
        folder = bench.scratch / name
        cost = bench.measure("sh", "-c", 'cat "$0" | "$@"', core, EPICORE, "capture", "--dir", folder, "--keep-free", 0,
                             *["--specimen-only"] * (name == "specimen"))
        (stored,) = folder.glob("*/*.zst")
        bench.epicore("ingest", folder, "--db", folder / "db")
        bench.expect(folder / "db", victims.WITH_LINES, 1)
        bench.figure(f"capture of a {CORE_MIB} MiB core, {name}",
                     f"{cost.seconds:.1f} s; {stored.stat().st_size / 1024:,.0f} KiB stored; {cost.peak_mib:.0f} MiB")


def run(bench: Bench) -> None:
    measure_agents(bench)
    measure_capture(bench)
