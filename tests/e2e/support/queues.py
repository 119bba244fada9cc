"""Fixtures for the tests of the work queue."""

import base64
import itertools
import signal
import sys

import pytest

import lab
from packing import column, eventually, variant

sys.path.append(str(lab.ROOT / "scripts"))
from benchmarks import nats_cluster  # noqa: E402

NUMBERS = itertools.count()


def nats_servers(folder, size=1, **options):
    lab.library("libnats >= 3.4")
    if not nats_cluster.program():
        lab.missing("nats-server: run scripts/setup/nats")
    return nats_cluster.Cluster(folder, size, **options)


@pytest.fixture(scope="module")
def nats(tmp_path_factory):
    with nats_servers(tmp_path_factory.mktemp("nats")) as server:
        yield server


class Queue:
    """A new queue on some servers, and the commands at its two ends."""

    def __init__(self, servers, service, background, env=None):
        self.servers, self.service, self.background, self.env = servers, service, background, env or {}
        self.name = f"q{next(NUMBERS)}"
        self.url = f"{servers.url}/{self.name}"

    def add(self, *arguments, **options):
        (counts,) = lab.rows("ingest", *arguments, "--queue", self.url, env=self.env, **options)
        return counts["queued"]

    def words(self, flags):
        return "worker", "--queue", self.url, "--server", self.service.url, *flags

    def drain(self, *flags, **options):
        """The counts that are not zero, as packing.ingest gives them."""
        (counts,) = lab.rows(*self.words(flags), "--until-empty", env=self.env, **options)
        return {key: count for key, count in counts.items()
                if count and key not in ("new_clusters", "bytes_fetched", "lacking_symbols")}

    def worker(self, *flags):
        return self.background(*self.words(flags), env=self.env)

    def size(self):
        return self.servers.messages(self.name)

    def consumer(self):
        return self.servers.request(f"$JS.API.CONSUMER.INFO.{self.name}.workers")

    def contents(self):
        """Of a queue from which nothing has been taken."""
        answers = [self.servers.request(f"$JS.API.STREAM.MSG.GET.{self.name}", b'{"seq":%d}' % (number + 1))
                   for number in range(self.size())]
        return [base64.b64decode(answer["message"]["data"]) for answer in answers]

    def publish(self, body):
        assert self.servers.request(f"{self.name}.tickets", body)["seq"]

    def await_empty(self):
        eventually(lambda: self.size() == 0, 120)


@pytest.fixture
def queue(nats, service, background, mock):
    """Its commands reach the mock's bucket."""
    return Queue(nats, service, background, mock.s3)


def fill(mock, core, count):
    mock.objects.update({f"core.{number}": variant(core.data, number) for number in range(count)})


def stored(service):
    return column(service.db, "SELECT count(*) FROM crashes")[0]


def stop(process):
    process.send_signal(signal.SIGTERM)
    assert process.wait(60) == 0, process.log.read_text()
