"""`agent`: on this machine's own kernel, on trees that stand in for other hardware, and against the service."""

import contextlib
import json
import os
import re
import resource
import signal
import socket
import sqlite3
import subprocess
from pathlib import Path

import host_trees
import lab
import pytest
from host_trees import PORT, pressure
from records import column
from service import TOKENS, UPLOAD, Service, eventually

CPU = "node_pressure_cpu_waiting_seconds_total"
CNP = 'node_infiniband_np_cnp_packets_sent_total{device="mlx5_2",port="1"}'
FAST = ("--interval", 0.02)


@pytest.fixture
def node(tmp_path):
    return host_trees.gpu_node(tmp_path / "node")


def printed(agent):
    """The samples that a running agent has printed whole."""
    return [json.loads(line) for line in agent.log.read_text().split("\n")[:-1] if line.startswith("{")]


def next_sample(agent):
    """One that was begun after this call."""
    count = len(printed(agent))
    return eventually(lambda: printed(agent)[count + 1:])[0]


def stop(agent):
    agent.send_signal(signal.SIGTERM)
    assert agent.wait(120) == 0, agent.log.read_text()


def spooled(spool):
    return [json.loads(line) for file in sorted(spool.glob("*.jsonl")) for line in file.read_text().splitlines()]


def stored_clocks(db):
    return {round(clock * 1e6) for clock in column(db, "SELECT DISTINCT monotonic FROM samples")}


def clocks(samples):
    return {round(sample["monotonic"] * 1e6) for sample in samples}


def kernel_total(path):
    try:
        return int(re.search(r"total=(\d+)", Path(path).read_text())[1]) / 1e6
    except OSError:
        pytest.skip("needs a kernel with pressure stall information")


@contextlib.contextmanager
def contention(cgroup=None):
    """Three processes that want one CPU."""
    def place():
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
        if cgroup:
            (cgroup / "cgroup.procs").write_text("0")

    spinners = [subprocess.Popen(["sh", "-c", "while :; do :; done"], preexec_fn=place) for _ in range(3)]
    try:
        yield
    finally:
        for spinner in spinners:
            spinner.kill()
            spinner.wait()


@pytest.fixture
def cgroup(tmp_path):
    """The path of a cgroup of the test's own, which does not exist yet."""
    mounts = [line.split()[1] for line in Path("/proc/mounts").read_text().splitlines() if line.split()[2] == "cgroup2"]
    if not mounts or not os.access(mounts[0], os.W_OK) or not Path(mounts[0], "cpu.pressure").exists():
        pytest.skip("needs root, and a cgroup v2 hierarchy with pressure files")
    path = Path(mounts[0], f"epicore-test-{os.getpid()}")
    yield path
    if path.exists():
        path.rmdir()


def test_each_kind_of_counter_has_node_exporters_name_and_unit(node, db):
    (sample,) = lab.rows("agent", "--root", node, "--count", 1, "--db", db)
    assert (sample["host"], sample["boot_id"]) == ("node-7", host_trees.BOOT)
    port = '{device="mlx5_2",port="1"}'
    assert {name: value for name, value in sample["metrics"].items() if "_avg" not in name} == {
        CPU: 1.5, "node_pressure_irq_stalled_seconds_total": 0.25,
        "node_pressure_memory_waiting_seconds_total": 2.000001, "node_pressure_memory_stalled_seconds_total": 1,
        "node_pressure_io_waiting_seconds_total": 30e-6, "node_pressure_io_stalled_seconds_total": 20e-6,
        'node_edac_correctable_errors_total{controller="0"}': 17,
        'node_edac_uncorrectable_errors_total{controller="0"}': 0,
        "node_mce_exceptions_total": 3, "node_mce_threshold_interrupts_total": 1,
        'node_network_receive_bytes_total{device="eth0"}': 5000, 'node_network_receive_drop_total{device="eth0"}': 7,
        f"node_infiniband_port_data_received_bytes_total{port}": 4 << 40, f"node_infiniband_link_downed_total{port}": 2,
        CNP: 700, f"node_infiniband_rp_cnp_packets_handled_total{port}": 65535,
        f"node_infiniband_np_ecn_marked_roce_packets_received_total{port}": 800,
        f"node_infiniband_roce_adp_retransmits_total{port}": 6,
        'node_infiniband_keepalive_rcvd_total{device="efa_0"}': 11}
    assert [sample["metrics"][f"node_pressure_irq_stalled_avg{span}_ratio"] for span in (10, 60, 300)] == [
        0.125, 0.03, 0.0007]
    assert {row["metric"]: row["value"] for row in lab.sql(db, "SELECT * FROM samples")} == sample["metrics"]
    assert (node / "proc/pressure/cpu").read_text() == pressure(1500000, 0) + "\n", "a trigger was written to a file"


def test_the_host_enters_the_inventory_and_keeps_its_row_over_a_reboot(node, db):
    lab.run("agent", "--root", node, "--count", 1, "--db", db)
    host_trees.write(node, {"proc/sys/kernel/random/boot_id": "another", "proc/uptime": "0.01 0",
                            "proc/sys/kernel/osrelease": "6.9.1"})
    done = lab.run("agent", "--root", node, "--count", 1, "--db", db, "--label", "physical_host=r4-19", "--json")
    (host,) = lab.sql(db, "SELECT * FROM hosts")
    assert (host["host"], host["cpu_model"], host["cpus"], host["alive"]) == ("node-7", "AMD EPYC 9654", 97, 1)
    assert json.loads(host["labels"]) == {"kernel": "6.9.1", "microcode": "0xa10113e", "physical_host": "r4-19"}
    assert "0123456789abcdef" not in done.stdout


def test_what_is_missing_is_said_once_and_sampled_when_it_appears(tmp_path, db, background):
    root = host_trees.write(tmp_path / "bare", {"proc/pressure/io": "some avg10=", "etc/hostname": ""})
    agent = background("agent", "--root", root, "--host", "bare", "--cgroup", "jobs/*", *FAST, "--db", db, "--json")
    assert eventually(lambda: printed(agent)[3:])[0]["metrics"] == {}
    odd = 'a\\x2d"b.service'
    host_trees.write(root, {f"{PORT}/hw_counters/np_cnp_sent": 1,
                            f"sys/fs/cgroup/jobs/{odd}/cpu.pressure": pressure(5, 4)})
    assert {name for name in next_sample(agent)["metrics"] if "_total" in name} == {
        CNP, *(f'node_pressure_cpu_{kind}_seconds_total{{cgroup="/jobs/a\\\\x2d\\"b.service"}}'
               for kind in ("waiting", "stalled"))}
    stop(agent)
    said = [line for line in agent.log.read_text().splitlines() if not line.startswith("{")]
    assert len(said) == len(set(said))
    for what in ("io pressure", "InfiniBand", "EDAC", "machine-check", "network interface", "cgroup jobs/*"):
        assert sum(what in line for line in said) == 1, what


def test_interfaces_can_be_chosen(node, db):
    (sample,) = lab.rows("agent", "--root", node, "--count", 1, "--nic", "veth*", "--db", db)
    assert [name for name in sample["metrics"] if "network" in name] == [
        'node_network_receive_bytes_total{device="veth1a2b"}']


def test_counters_that_are_held_open_leave_descriptors_for_the_rest(tmp_path):
    if not Path("/sys/class/net/lo/statistics").exists():
        pytest.skip("needs sysfs")
    (tmp_path / "sys/class/net").mkdir(parents=True)
    for number in range(8):
        (tmp_path / f"sys/class/net/eth{number}").symlink_to("/sys/class/net/lo")
    samples = lab.rows("agent", "--root", tmp_path, "--spool", tmp_path / "spool", "--count", 3, *FAST,
                       preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64)))
    assert [len(sample["metrics"]) for sample in samples] == [8 * 13] * 3


def test_cgroups_that_have_gone_do_not_use_up_the_triggers(tmp_path, background):
    root = host_trees.write(tmp_path / "node", {f"sys/fs/cgroup/jobs/{number}/cpu.pressure": pressure(5)
                                                for number in range(40)})
    agent = background("agent", "--root", root, "--cgroup", "jobs/*", *FAST, "--spool", tmp_path / "spool", "--json")
    eventually(lambda: printed(agent))
    for job in list((root / "sys/fs/cgroup/jobs").iterdir()):
        job.rename(job.with_name(f"next-{job.name}"))
    assert any("/jobs/next-" in name for name in next_sample(agent)["metrics"])
    stop(agent)
    assert "only the first" not in agent.log.read_text()


def test_real_pressure_and_real_loopback_traffic_are_recorded(db, background):
    before = kernel_total("/proc/pressure/cpu")
    agent = background("agent", "--interval", 0.05, "--db", db, "--json")
    first = eventually(lambda: printed(agent))[0]
    with contention():
        eventually(lambda: printed(agent)[-1]["metrics"][CPU] > first["metrics"][CPU] + 0.3)
    with socket.create_server(("127.0.0.1", 0)) as server, socket.create_connection(server.getsockname()) as client:
        with server.accept()[0] as peer:
            for _ in range(256):
                client.sendall(bytes(16384))
                peer.recv(16384, socket.MSG_WAITALL)
    last = next_sample(agent)
    stop(agent)
    assert before <= first["metrics"][CPU] and last["metrics"][CPU] <= kernel_total("/proc/pressure/cpu")
    loopback = 'node_network_receive_bytes_total{device="lo"}'
    assert last["metrics"][loopback] - first["metrics"][loopback] >= 256 * 16384
    assert last["boot_id"] == Path("/proc/sys/kernel/random/boot_id").read_text().strip()
    assert first["monotonic"] < last["monotonic"] and stored_clocks(db) == clocks(printed(agent))
    assert column(db, f"SELECT max(rate) FROM samples WHERE metric = '{CPU}'")[0] > 0


def skip_without_triggers(agent):
    eventually(lambda: printed(agent))
    if refusal := re.search("no pressure triggers.*", agent.log.read_text()):
        pytest.skip(refusal[0])


@pytest.mark.plain_only
def test_a_stall_between_samples_is_recorded_at_once_without_privileges(db, background):
    kernel_total("/proc/pressure/cpu")
    words = [lab.tool("setpriv"), "--bounding-set=-all", "--inh-caps=-all"] if os.geteuid() == 0 else []
    log = db.with_suffix(".log")
    words += lab.command("agent", "--interval", "1h", "--db", db, "--json")
    with open(log, "w") as out, subprocess.Popen(words, stdout=out, stderr=out, env=lab.environment()) as agent:
        agent.log = log
        try:
            skip_without_triggers(agent)
            with contention():
                eventually(lambda: printed(agent)[1:])
        finally:
            stop(agent)
    assert len(stored_clocks(db)) >= 2 and log.read_text().count("2 s windows") <= 1


@pytest.mark.plain_only
def test_a_cgroups_own_stall_triggers_a_sample_and_its_end_is_survived(tmp_path, db, cgroup, background):
    (tmp_path / "sys/fs").mkdir(parents=True)
    (tmp_path / "sys/fs/cgroup").symlink_to(cgroup.parent)
    cgroup.mkdir()
    agent = background("agent", "--root", tmp_path, "--cgroup", cgroup.name, "--interval", "1h", "--db", db, "--json")
    skip_without_triggers(agent)
    series = f'{CPU}{{cgroup="/{cgroup.name}"}}'
    assert printed(agent)[0]["metrics"][series] == 0
    with contention(cgroup):
        eventually(lambda: printed(agent)[-1]["metrics"][series] > 0)
    cgroup.rmdir()
    eventually(lambda: not [fd for fd in Path(f"/proc/{agent.pid}/fd").iterdir() if "pressure" in os.path.realpath(fd)])
    stop(agent)


def test_samples_wait_for_a_locked_database(node, db, background):
    agent = background("agent", "--root", node, *FAST, "--db", db, "--json")
    eventually(lambda: printed(agent))
    with contextlib.closing(sqlite3.connect(db, timeout=120, isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        next_sample(agent)
    eventually(lambda: "stored again" in agent.log.read_text())
    stop(agent)
    assert stored_clocks(db) == clocks(printed(agent))


def test_the_spool_is_bounded_keeps_the_newest_and_can_be_imported(node, tmp_path, db):
    spool = tmp_path / "spool"
    spool.mkdir()
    (spool / "notes.jsonl.txt").write_text("mine")
    words = ("agent", "--root", node, "--spool", spool, "--spool-limit", "32K", "--interval", 0.01, "--json")
    runs = [lab.run(*words, "--count", 20) for _ in range(2)]
    taken = [json.loads(line) for done in runs for line in done.stdout.splitlines()]
    kept = spooled(spool)
    assert 20 << 10 < sum(file.stat().st_size for file in spool.glob("*.jsonl")) <= 32 << 10
    assert kept == taken[-len(kept):] and (spool / "notes.jsonl.txt").exists()
    assert [done.stderr.count("the spool is full") for done in runs] == [1, 1]
    lab.run("import", "samples", *spool.glob("*.jsonl"), "--db", db)
    assert stored_clocks(db) == clocks(kept)


def test_a_spool_outlasts_a_kill_a_torn_line_and_an_outage_and_then_reaches_the_service(node, tmp_path, db, background):
    spool = tmp_path / "spool"
    words = ("agent", "--root", node, "--spool", spool, *FAST, "--json")
    killed = background(*words)
    eventually(lambda: printed(killed)[2:])
    assert "another agent" in lab.run(*words, status=1).stderr
    killed.kill()
    killed.wait()
    with open(max(spool.iterdir()), "a") as torn:
        torn.write('{"host":"node-7","ti\0\0\0')
    with Service(db, env=TOKENS) as service:
        sending = (*words, "--server", service.url, "--send-interval", 0.05, "--retries", 0)
        refused = lab.run(*sending, "--count", 2, env={"EPICORE_TOKEN": "wrong-0123456789abcdef"}, status=1)
        assert refused.stderr.count("samples wait in the spool") == 1 and "wrong-" not in refused.stderr
        expected = clocks(spooled(spool))
        assert expected >= clocks(printed(killed))
        agent = background(*sending, env={"EPICORE_TOKEN": UPLOAD})
        eventually(lambda: stored_clocks(db) > expected)
        service.kill()
        eventually(lambda: "samples wait in the spool" in agent.log.read_text())
        service.start()
        eventually(lambda: "takes samples again" in agent.log.read_text())
        stop(agent)
        last = lab.rows(*sending, "--count", 1, env={"EPICORE_TOKEN": UPLOAD})
    assert stored_clocks(db) == expected | clocks(printed(agent) + last) and spooled(spool) == []
    assert column(db, "SELECT cpu_model FROM hosts") == ["AMD EPYC 9654"]


def test_a_file_of_the_spool_that_cannot_be_read_is_named_and_left(node, tmp_path, mock):
    spool = host_trees.write(tmp_path / "spool", {"000000000001.jsonl": "x" * (13 << 20)})
    mock.fault = lambda handler: handler.answer(200, '{"samples": 1}')
    done = lab.run("agent", "--root", node, "--spool", spool, "--server", mock.url, "--count", 1)
    assert "000000000001.jsonl: larger than" in done.stderr and len(mock.requests) == 1
    assert [file.stat().st_size > 13 << 20 for file in spool.iterdir()] == [True]


def test_a_silent_service_does_not_stop_the_sampling(node, tmp_path, mock, background):
    mock.fault = lambda handler: handler.stall()
    agent = background("agent", "--root", node, "--spool", tmp_path / "spool", "--server", mock.url, *FAST, "--json",
                       "--timeout", "1h")
    eventually(lambda: mock.requests)
    next_sample(agent)
    stop(agent)
    assert len(mock.requests) == 1 and clocks(spooled(tmp_path / "spool")) == clocks(printed(agent))


@pytest.mark.parametrize("status, body, exit_status, said", [(422, "{}", 0, "is dropped"),
                                                             (200, "{}", 1, "does not answer as an epicore")])
def test_only_the_services_own_verdict_removes_samples(node, tmp_path, mock, status, body, exit_status, said):
    mock.fault = lambda handler: handler.answer(status, body)
    done = lab.run("agent", "--root", node, "--spool", tmp_path / "spool", "--server", mock.url, "--count", 1,
                   status=exit_status)
    assert said in done.stderr and len(spooled(tmp_path / "spool")) == exit_status


@pytest.mark.plain_only
def test_it_stays_under_16_mib(db, background):
    agent = background("agent", "--interval", 0.01, "--db", db, "--json")
    eventually(lambda: printed(agent)[50:])
    assert int(re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{agent.pid}/status").read_text())[1]) < 16 << 10


@pytest.mark.parametrize("words, said", [
    (["--server", "http://127.0.0.1:1"], "--spool"), (["--spool", "s", "--db", "d"], "--db"),
    (["--cgroup", "../../etc"], "--cgroup"), (["--stall", "5s"], "--stall"), (["--interval", "soon"], "--interval"),
    (["--label", "rack"], "KEY=VALUE")])
def test_wrong_usage_is_named(tmp_path, words, said):
    assert said in lab.run("agent", "--count", 1, *words, status=2, cwd=tmp_path).stderr
    assert list(tmp_path.iterdir()) == []
