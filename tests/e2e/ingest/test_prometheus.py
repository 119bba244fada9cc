"""`import samples` against a real Prometheus and a real node_exporter, as scripts/setup/ unpacks them."""

import os
import re
import time
from pathlib import Path

import lab
import pytest
import records
from blob_servers import send
from history import BYTES, MEMORY, START, stored
from history import at as at_second
from mock_server import MockServer
from prometheus_server import listening, program, prometheus_with

# Three days ago, so that the server does not find it too old to keep.
ZERO = int(time.time()) // 3600 * 3600 - 3 * 86400 - START


def at(minute):
    return at_second(ZERO + 60 * minute)


def scraped():
    """Series, each a function of the minute, and the minutes that they cover."""
    def target(instance, minutes, level, **others):
        labels = f'instance="{instance}",job="node",node="k8s-{level}"'
        yield f"node_boot_time_seconds{{{labels}}}", minutes, lambda n: 1.7e9 + 1e6 * (n >= 200)
        yield f"{MEMORY}{{{labels}}}", minutes, lambda n: 0.6 * level * n
        yield f'{BYTES[:-1]},{labels}}}', minutes, lambda n: 60 * level * n
        yield f'node_cpu_seconds_total{{cpu="0",{labels}}}', minutes, lambda n: n
        for kind in "MCE", "MCP":
            yield f'node_interrupts_total{{cpu="0",type="{kind}",{labels}}}', minutes, lambda n: 0
        if others:
            yield f'node_uname_info{{nodename="{others["nodename"]}",{labels}}}', minutes, lambda n: 1

    yield from target("web-1.example.net:9100", range(300), 1)
    yield from target("web-10:9100", range(300), 2)
    yield from target("10.0.0.5:9100", range(100), 3, nodename="first")
    yield from target("10.0.0.5:9100", range(100, 300), 4, nodename="Second")
    yield from target("twin.east:9100", range(300), 5)
    yield from target("twin.west:9100", range(300), 6)


@pytest.fixture(scope="module")
def prometheus(tmp_path_factory):
    points = [(name, value(n), START + ZERO + 60 * n) for name, minutes, value in scraped() for n in minutes]
    with prometheus_with(tmp_path_factory.mktemp("prometheus"), points) as url:
        yield url


def crashes_on(db, *hosts):
    records.load(db, [records.crash(host, host=host, time=at(90.5)) for host in hosts])


def fetch(db, url, *options, **run_options):
    return lab.run("import", "samples", "--prometheus", url, "--db", db, *options, **run_options)


def test_the_real_samples_of_the_crashes_hosts_are_fetched_once(prometheus, db):
    crashes_on(db, "web-1")
    assert fetch(db, prometheus + "/").stdout.startswith("300 samples added")
    assert set(stored(db, "host, metric")) == {
        ("web-1", name) for name in (MEMORY, BYTES, 'node_interrupts_total{cpu="0",type="MCE"}')}
    # Nothing is repeated past the last scrape, and the reboot has no rate.
    assert stored(db, "time, rate", f"metric = '{BYTES}'") == [
        (at(n), None if n in (0, 200) else 1) for n in range(300)]
    assert records.column(db, f"SELECT rate FROM crash_rates WHERE metric = '{MEMORY}'") == [0.01]
    assert fetch(db, prometheus).stdout.startswith("0 samples added, 60 repeated")
    assert fetch(db, prometheus, "--again", "--metrics", r"node_cpu_[a-z]+\.?_total").stdout.startswith(
        "0 samples added, 300 repeated")
    assert len(stored(db, "value", "metric LIKE 'node_cpu%'")) == 300


def test_an_address_that_two_hosts_have_had_is_shared_out_and_an_unsure_name_is_left(prometheus, db):
    crashes_on(db, "first", "second.example.net", "twin", 'x"}[1s] or {')
    assert "does not know 2 hosts" in fetch(db, prometheus).stderr
    rows = lab.sql(db, f"SELECT host, count(*), max(rate) FROM samples WHERE metric = '{BYTES}' GROUP BY 1")
    assert [tuple(row.values()) for row in rows] == [("first", 100, 3), ("second.example.net", 200, 4)]


def test_another_label_may_name_the_hosts(prometheus, db):
    crashes_on(db, "k8s-2")
    assert "--host-label" in fetch(db, prometheus, status=1).stderr
    assert "no stored crash" in fetch(db, prometheus, "--since", "1d", status=1).stderr
    fetch(db, prometheus, "--host-label", "node")
    assert set(stored(db, "rate", f"metric = '{BYTES}'")) == {None, 2}


@pytest.mark.parametrize("status, reason", [(401, "PROMETHEUS_TOKEN"), (200, "not Prometheus's")])
def test_a_refusal_is_explained_without_the_credentials(db, status, reason):
    crashes_on(db, "a")
    with MockServer() as server:
        server.fault = lambda handler: handler.answer(status, f"<html>{handler.headers}")
        by_token = fetch(db, server.url, env={"PROMETHEUS_TOKEN": "hunter2"}, status=1).stderr
        by_password = fetch(db, server.url.replace("//", "//me:hunter2@"), status=1).stderr
    assert [each.headers["Authorization"] for each in server.requests] == ["Bearer hunter2", "Basic bWU6aHVudGVyMg=="]
    assert reason in by_token and "hunter2" not in by_token + by_password


def test_what_node_exporter_really_says(db, tmp_path):
    collectors = [f"--collector.{name}" for name in ("disable-defaults", "netdev", "pressure", "stat", "time", "uname")]
    with listening([program("prometheus", "prometheus-node-exporter"), *collectors,
                    "--collector.netdev.device-exclude=x"], tmp_path, "/") as port:
        scrapes = [send(port, "GET", "/metrics")[1] for _ in range(2)]
    assert lab.run("import", "samples", "-", "--db", db, input="".join(scrapes)).stdout.startswith("2 samples added")
    loopback = BYTES.replace("eth0", "lo")
    rows = stored(db, "host, value, rate > 0 AS busy", f"metric = '{loopback}'")
    values = [float(re.search(re.escape(loopback) + " (.*)", text)[1]) for text in scrapes]
    assert rows == [(os.uname().nodename, values[0], None), (os.uname().nodename, values[1], 1)]
    assert bool(stored(db, "value", f"metric = '{MEMORY}'")) == Path("/proc/pressure/memory").exists()
