"""The files that `import samples` reads."""

import json
import os
import subprocess
from pathlib import Path

import lab
import pytest
from history import BYTES, MEMORY, START, at, sample, stored
from service import eventually

CNP = 'node_infiniband_np_cnp_packets_sent_total{device="mlx5_0",port="1"}'
TOTALS = "metric LIKE '%total%'"


def pressure(some, full=None, prefix=""):
    return "".join(f"{prefix}{kind} avg10=12.34 avg60=0.50 avg300=0.00 total={total}\n"
                   for kind, total in (("some", some), ("full", full)) if total is not None)


def take(db, text, *options, name="saved", status=0):
    path = db.parent / name
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return lab.run("import", "samples", path, "--db", db, *options, status=status).stderr


def test_json_as_tools_write_it(db):
    lines = [json.dumps({"host": " a ", "time": START, "metrics": {"x": "1.5", "y": None, "z": "NaN", "w": "N/A"}}),
             json.dumps({"host": "a", "time": 1000 * (START + 1), "metrics": {"x": 2**64 - 1}}, indent=1),
             json.dumps([{"time": "2026-03-01 11:00:02+01:00",
                          "metrics": {"x": 3, "y": float("nan")}, "extra": [-1e999]}])]
    take(db, "\ufeff" + "\r\n".join(lines), "--host", "a")
    assert stored(db, "host, time, metric, value") == [("a", at(0), "x", 1.5), ("a", at(1), "x", pytest.approx(2**64)),
                                                       ("a", at(2), "x", 3)]


@pytest.mark.parametrize("line, reason", [
    ('{"host": "a", "metrics": {}}', "needs a 'time'"), ('{"time": 1772359200, "metrics": {}}', "needs a 'host'"),
    ('{"host": "a", "time": "01/02/2026", "metrics": {}}', "'time'"),
    ('{"host": "a", "time": 1772359200}', "'metrics'"),
    (json.dumps(sample(5, {"x": "1,5"})), "x is not a number"), (json.dumps(sample(5, {"x" * 1025: 1})), "1024 bytes"),
    (json.dumps(sample(5, {str(n): 1 for n in range(10001)})), "more than 10000"), ('{"host": "a', "not JSON"),
    (json.dumps(sample(5, 1, monotonic=-1)), "'monotonic'"),
    (json.dumps(sample(5, 1, inventory={"labels": [1]})), "'labels'"),
    ("some avg10=0.00 avg60=0.0", "--resource"), ("link mlx5_0/1 np_cnp_sent lots", "whole number"),
    ('node_load1{a="b 1', "labels of node_load1"), ("a,b,c", "not followed by a number")], ids=lambda text: text[:30])
def test_a_bad_line_is_named_and_the_rest_is_stored(db, line, reason):
    complaint = take(db, f"{json.dumps(sample(0, 1))}\n{line}\n{json.dumps(sample(9, 2))}\n", status=1)
    assert "saved:2: " in complaint and reason in complaint and stored(db) == [1, 2]


@pytest.mark.parametrize("text, reason", [
    ("prose of some length.\n" * 1000, "the rest was not read"), ("{}".encode("utf-16"), "UTF-16"),
    (b"\x1f\x8b\x08", "compressed"), ("go_goroutines 7\n", "--metrics REGEX"), ("node_load1 7\n", "pass --host")],
    ids=range(5))
def test_a_wrong_file_is_refused_briefly(db, text, reason):
    complaint = take(db, text, status=1)
    assert reason in complaint and len(complaint.splitlines()) < 25 and stored(db) == []


def test_saved_pressure_folders_are_placed_by_their_paths(db, tmp_path):
    for stamp, total in ("20260301T100000Z", 10**6), ("20260301T100100Z", 7 * 10**6):
        (folder := tmp_path / "saved" / "web-1" / stamp).mkdir(parents=True)
        (folder / "memory").write_text(pressure(2 * total, total))
        (folder / "cpu").write_text(pressure(total, 0))
        (folder / "irq").write_text(pressure(None, 5))
        (folder / ".DS_Store").write_bytes(b"\0\1")
    lab.run("import", "samples", tmp_path / "saved", "--path-pattern", "{host}/{time}/*", "--db", db)
    assert stored(db, "host, metric, rate", f"time = '{at(60)}' AND {TOTALS}") == [
        ("web-1", f"node_pressure_{name}_seconds_total", rate)
        for name, rate in [("cpu_waiting", 0.1), ("irq_stalled", 0), ("memory_stalled", 0.1), ("memory_waiting", 0.2)]]
    assert set(stored(db, "value", "metric LIKE '%avg10%'")) == {0.1234}


def test_the_machines_own_pressure_files(db):
    if not Path("/proc/pressure/io").exists():
        pytest.skip("this kernel has no PSI")
    log = subprocess.run("for _ in 1 2; do date -u +%FT%T.%NZ; grep . /proc/pressure/*; done", shell=True, text=True,
                         stdout=subprocess.PIPE).stdout
    lab.run("import", "samples", "-", "--host", "a", "--db", db, input=log)
    totals = [int(line.split("=")[-1]) / 1e6 for line in log.splitlines() if "/io:some" in line]
    assert len(totals) == 2 and stored(db, "value", "metric = 'node_pressure_io_waiting_seconds_total'") == totals
    lab.run("import", "samples", "/proc/pressure/io", "--host", "b", "--db", db)
    assert stored(db, "value", "host = 'b' AND metric = 'node_pressure_io_waiting_seconds_total'")[0] >= totals[1]


LOGS = {
    "date and cat": lambda n: f"Sun Mar  1 10:0{n}:00 UTC 2026\n" + pressure(0, 6 * 10**6 * n),
    "comments": lambda n: f"# {START + 60 * n}\r\n" + pressure(0, 6 * 10**6 * n).replace("\n", "\r\n"),
    "ts": lambda n: pressure(0, 6 * 10**6 * n, f"[{at(60 * n)}] "),
    "head": lambda n: f"{at(60 * n)}\n==> /proc/pressure/io <==\n{pressure(0, 0)}\n"
                      f"==> /proc/pressure/memory <==\n{pressure(0, 6 * 10**6 * n)}",
}


@pytest.mark.parametrize("style", LOGS)
def test_a_log_of_pressure_is_dated_by_its_lines(db, style):
    assert take(db, "".join(map(LOGS[style], range(3))), "--host", "a", name="psi-Memory.log") == ""
    assert stored(db, "time, rate", f"metric = '{MEMORY}'") == [(at(0), None), (at(60), 0.1), (at(120), 0.1)]


def test_readings_without_times_are_not_guessed_at(db):
    assert "no time of its own" in take(db, pressure(1, 1) + pressure(2, 2), "--host", "a", name="io", status=1)
    (path := db.parent / "memory").write_text(pressure(1, 1))
    os.utime(path, (START, START))
    assert "no time but the file's" in lab.run("import", "samples", path, "--host", "b", "--db", db).stderr
    assert set(stored(db, "time", "host = 'b'")) == {at(0)}


def test_a_cgroups_pressure_never_passes_for_the_hosts(db):
    place = "--host", "a", "--time", at(0)
    assert "--cgroup" in take(db, pressure(1, 1), *place, name="memory.pressure", status=1)
    take(db, pressure(None, 1), *place, "--cgroup", "web.slice", name="memory.pressure")
    take(db, pressure(None, 1, "/sys/fs/cgroup/db.slice/cpu.pressure:"), *place)
    assert stored(db, "metric", TOTALS) == ['node_pressure_cpu_stalled_seconds_total{cgroup="/db.slice"}',
                                            MEMORY + '{cgroup="/web.slice"}']


RDMA = {
    "one line": lambda n: f"link mlx5_0/1 lifespan 10 np_cnp_sent {n} port_rcv_data {n} \n"
                          "link mlx5_1/1 np_cnp_sent 0\n",
    "indented": lambda n: f"link mlx5_0/1\n    lifespan 10\n    np_cnp_sent {n}\n\tport_rcv_data {n}\n"
                          "link mlx5_1/1 np_cnp_sent 0\n",
    "json": lambda n: json.dumps([{"ifindex": 0, "ifname": "mlx5_0", "port": 1, "lifespan": 10, "np_cnp_sent": n,
                                   "port_rcv_data": n}, {"ifname": "mlx5_1", "port": 1, "np_cnp_sent": 0}]) + "\n",
}


@pytest.mark.parametrize("style", RDMA)
def test_rdma_statistic(db, style):
    take(db, "".join(f"{at(10 * n)}\n{RDMA[style](500 * n)}" for n in range(2)), "--host", "a")
    assert stored(db, "metric, rate", f"time = '{at(10)}'") == [
        (CNP, 50), (CNP.replace("mlx5_0", "mlx5_1"), 0),
        ('node_infiniband_port_data_received_bytes_total{device="mlx5_0",port="1"}', 200)]


def scrape(seconds, received, booted=START - 1000):
    return f"""# HELP node_boot_time_seconds Node boot time, in unixtime.
node_boot_time_seconds {booted:.9e}
node_cpu_seconds_total{{cpu="0",mode="idle"}} 5
node_infiniband_np_cnp_packets_sent_total{{port="1", device="mlx5_0",}} NaN
{BYTES} {received:e}
node_network_receive_bytes_total{{device="veth1f"}} 1
node_network_receive_bytes_total{{device="eni0a1b2c3d4e5"}} 1
node_network_receive_bytes_total{{device="azv5c0ffee"}} 1
node_time_seconds {START + seconds:.9e}
node_uname_info{{nodename="web-1",version="#1 SMP \\"x\\""}} 1
"""


def test_node_exporters_scrapes_name_their_host_time_and_boot(db):
    take(db, scrape(0, 0) + scrape(10, 500) + scrape(200, 9e6, booted=START + 100))
    assert stored(db, "host, time, metric, rate") == [
        ("web-1", at(0), BYTES, None), ("web-1", at(10), BYTES, 50), ("web-1", at(200), BYTES, None)]
    take(db, scrape(0, 0), "--host", "other", "--metrics", "node_cpu_.*")
    assert stored(db, "metric", "host = 'other'") == ['node_cpu_seconds_total{cpu="0",mode="idle"}']


def test_series_that_name_their_own_hosts_share_a_time_and_are_not_merged_by_the_option(db):
    take(db, f'{at(0)}\nnode_load1{{instance="a:9100"}} 1\nnode_load1{{instance="b:9100"}} 2\n'
             f'{at(1)}\nnode_load1 3\n', "--host", "c")
    assert stored(db, "host, time, value") == [("a", at(0), 1), ("b", at(0), 2), ("c", at(1), 3)]


def test_federated_series_lose_their_targets_labels(db):
    take(db, "".join(f'node_boot_time_seconds{{instance="{host}",job="node",rack="7"}} 1.7e9 {1000 * (START + n)}\n'
                     f'node_network_receive_bytes_total{{job="node",rack="7",device="eth0",instance="{host}"}} {n} '
                     f'{START + n}.000 # {{trace="1"}} 1\n' for host in ("a:9100", "[::1]:9100") for n in (0, 5)))
    assert stored(db, "host, metric, rate", "value = 5") == [("::1", BYTES, 1), ("a", BYTES, 1)]


def test_a_silent_pipe_holds_nothing_back(db):
    take(db, json.dumps(sample(0, 1)))
    with subprocess.Popen(lab.command("import", "samples", "-", "--host", "a", "--db", db), text=True,
                          stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, env=lab.environment()) as process:
        print(json.dumps(sample(1, 2)), file=process.stdin, flush=True)
        eventually(lambda: stored(db) == [1, 2])
        print(at(2), "node_load1 3", at(3), sep="\n", file=process.stdin, flush=True)
        eventually(lambda: stored(db) == [1, 2, 3])
    assert process.returncode == 0


@pytest.mark.parametrize("options", [(), ("x", "--resource", "disk"), ("x", "--metrics", "("), ("x", "--since", "1d")])
def test_wrong_usage_makes_no_database(db, options):
    lab.run("import", "samples", *options, "--db", db, status=2)
    assert not db.exists()
