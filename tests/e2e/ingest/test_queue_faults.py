"""The work queue while its parts fail: nothing is lost, nothing is stored twice, and nothing is tried for ever."""

import json
import threading
import time

import pytest

import lab
from packing import column, compressed, eventually, put, tar, variant
from queues import Queue, fill, nats, nats_servers, queue, stop, stored  # noqa: F401
from service import service  # noqa: F401

# flake8: noqa: F811


class Gate:
    """Lets only so many of the mock's objects be read, so that a run stands in its middle for as long as needed."""

    def __init__(self, mock):
        self.changed, self.passed, self.waiting, self.limit = threading.Condition(), set(), 0, 0
        mock.fault = self.hold

    def hold(self, handler):
        key = handler.seen.key
        with self.changed:
            self.waiting += 1
            self.changed.wait_for(lambda: not key or key in self.passed or len(self.passed) < self.limit, 300)
            self.waiting -= 1
            self.passed |= {key} - {""}

    def allow(self, limit):
        with self.changed:
            self.limit = limit
            self.changed.notify_all()


@pytest.mark.plain_only
def test_every_core_is_stored_once_though_a_worker_a_node_and_the_service_are_killed(
        service, mock, small_core, background, tmp_path):
    early, total, flags = 120, 200, ["--ack-wait", "2s", "--jobs", "1", "--retries", "1", "--timeout", "5m"]
    fill(mock, small_core, early)
    gate = Gate(mock)
    with nats_servers(tmp_path / "nats", 3) as cluster:
        queue = Queue(cluster, service, background, mock.s3)
        assert queue.add("s3://bucket/") == early
        assert cluster.request(f"$JS.API.STREAM.INFO.{queue.name}")["config"]["num_replicas"] == 3

        doomed = queue.worker(*flags)
        gate.allow(20)
        eventually(lambda: stored(service) == 20 and gate.waiting, 120)
        doomed.kill()
        survivors = [queue.worker(*flags) for _ in range(2)]

        gate.allow(80)
        eventually(lambda: stored(service) > 40 and gate.waiting, 120)
        leader = eventually(lambda: queue.consumer()["cluster"].get("leader"))
        cluster.kill(int(leader.removeprefix("n")))
        mock.objects.update({f"late/{n}": variant(small_core.data, n) for n in range(early, total)})
        gate.allow(160)
        assert queue.add("s3://bucket/late/") == total - early

        eventually(lambda: stored(service) > early and gate.waiting, 120)
        service.kill()
        gate.allow(total)
        eventually(lambda: any("waiting for it" in worker.log.read_text() for worker in survivors), 120)
        assert queue.size() >= total - stored(service) >= 40
        service.start()

        eventually(lambda: stored(service) == total, 180)
        eventually(lambda: not (info := queue.consumer())["num_pending"] and not info["num_ack_pending"], 120)
        for worker in survivors:
            stop(worker)
    assert sorted(column(service.db, "SELECT source FROM crashes")) == sorted(f"s3://bucket/{key}" for key in mock.objects)
    assert column(service.db, "SELECT crashes FROM clusters") == [total]
    assert column(service.db, "SELECT reason FROM failures") == []


@pytest.mark.plain_only
def test_a_long_core_stays_with_its_worker_past_the_deadline(queue, mock, small_core):
    fill(mock, small_core, 1)
    gate = Gate(mock)
    queue.add("s3://bucket/")
    workers = [queue.worker("--ack-wait", "3s", "--timeout", "5m") for _ in range(2)]
    eventually(lambda: gate.waiting)
    time.sleep(4)  # what is tested is that nothing happens as the deadline passes
    gate.allow(1)
    queue.await_empty()
    heads = [read for read in mock.reads_of("core.0") if read.headers["Range"].startswith("bytes=0-")]
    assert len(heads) == 1 and stored(queue.service) == 1
    for worker in workers:
        stop(worker)


def test_a_stopped_worker_gives_its_cores_back_at_once(queue, mock, small_core):
    fill(mock, small_core, 3)
    gate = Gate(mock)
    queue.add("s3://bucket/")
    worker = queue.worker("--ack-wait", "1h", "--jobs", 4, "--timeout", "5m")
    eventually(lambda: gate.waiting == 3)
    stop(worker)
    gate.allow(3)
    assert queue.drain() == {"added": 3}


def test_a_core_that_cannot_be_fetched_is_tried_again_and_then_recorded(queue, mock, small_core):
    def refuse(handler):
        key = handler.seen.key
        return (key == "core.0" or key == "core.1" and len(mock.reads_of(key)) == 1) and handler.refuse(503, "SlowDown")

    fill(mock, small_core, 3)
    mock.objects["cut"] = small_core.data[:100]
    mock.fault = refuse
    queue.add("s3://bucket/")
    assert queue.drain("--deliveries", 3, "--retries", 0, "--delivery-pause", 0.05, status=1) == {"added": 2, "failed": 2}
    assert (len(mock.reads_of("core.0")), len(mock.reads_of("cut"))) == (3, 1) and queue.size() == 0
    assert column(queue.service.db, "SELECT source || transient FROM failures ORDER BY 1") == [
        "s3://bucket/core.01", "s3://bucket/cut0"]

    mock.fault = None
    queue.add("s3://bucket/")
    assert queue.drain(status=1) == {"added": 1, "failed": 1, "seen": 2}


def test_a_core_that_kills_its_workers_is_recorded_and_those_beside_it_are_stored(queue, mock, small_core):
    """The mock stands in for the kernel, which kills a whole container that has run out of memory."""
    def poison(handler):
        if handler.seen.key == "core.1":
            eventually(lambda: len(workers) > len(deaths))
            deaths.append(workers[-1])
            workers[-1].kill()
        return (not deaths or handler.seen.key == "core.1") and handler.stall()

    workers, deaths = [], []
    fill(mock, small_core, 3)
    queue.add("s3://bucket/")
    mock.fault = poison
    while not workers or workers[-1].wait(120) < 0:
        assert len(workers) < 3
        workers.append(queue.worker("--until-empty", "--deliveries", 1, "--ack-wait", "1s", "--jobs", 4))
    assert len(deaths) == 2 and stored(queue.service) == 2 and queue.size() == 0
    (failure,) = column(queue.service.db, "SELECT source || ': ' || reason FROM failures")
    assert failure.startswith("s3://bucket/core.1: no worker finished it in ")


def test_a_worker_and_a_watch_exit_when_nats_no_longer_takes_their_token(service, background, tmp_path):
    (tmp_path / "cores").mkdir()
    with nats_servers(tmp_path / "nats", settings="authorization { token: first, timeout: 60 }") as server:
        queue = Queue(server, service, background, {"NATS_TOKEN": "first"})
        worker = queue.worker()
        watch = background("ingest", tmp_path / "cores", "--queue", queue.url, "--watch", "--interval", "0.1",
                           env=queue.env)
        eventually(lambda: column(service.db, "SELECT status FROM sources") == ["ok"])
        server.kill(0)
        settings = server.folder / "0.conf"
        settings.write_text(settings.read_text().replace("first", "second"))
        server.start(0)
        for process in (worker, watch):
            assert process.wait(120) == 1 and "check the credentials" in process.log.read_text()


def test_a_result_that_the_service_refuses_is_a_failure_and_costs_no_other(queue, mock, small_core):
    """The mock stands between the two, and spoils one record on its way to the real service."""
    def spoil(handler):
        if handler.seen.method != "POST":
            return False
        body = json.loads(handler.seen.body)
        for item in body if isinstance(body, list) else []:
            for crash in item["crashes"] * item["input"].endswith("core.1"):
                crash["frames"] = "spoilt"
        return handler.relay(queue.service, json.dumps(body))

    fill(mock, small_core, 3)
    mock.fault = spoil
    queue.add("s3://bucket/")
    assert queue.drain("--server", mock.url, "--jobs", 4, status=1) == {"added": 2, "failed": 1}
    assert stored(queue.service) == 2 and queue.size() == 0
    (failure,) = column(queue.service.db, "SELECT source || ': ' || reason FROM failures")
    assert failure.startswith("s3://bucket/core.1: the service refuses what was read from it: ")


def test_a_ticket_stays_on_the_queue_unless_the_service_says_that_it_is_stored(queue, mock, small_core):
    """The mock is a proxy that answers in the service's place."""
    def swallow(handler):
        if handler.seen.key.endswith("records"):
            return handler.answer(200)
        return handler.seen.method == "POST" and handler.relay(queue.service)

    fill(mock, small_core, 1)
    mock.fault = swallow
    queue.add("s3://bucket/")
    done = lab.run(*queue.words(["--server", mock.url, "--until-empty"]), env=queue.env, status=1)
    assert "is this an epicore server?" in done.stderr
    assert queue.drain() == {"added": 1}


@pytest.mark.plain_only
def test_an_archive_of_more_crashes_than_a_request_holds_is_stored_whole(queue, small_core, tmp_path):
    members = {f"core.{number}": variant(small_core.data, number) for number in range(260)}
    queue.add(put(tmp_path / "many.tar.zst", compressed("zstd", tar(members), "-1")))
    assert queue.drain() == {"added": 260}
