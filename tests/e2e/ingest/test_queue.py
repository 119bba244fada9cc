"""`ingest --queue` and `worker`, with a real nats-server and a real service."""

import json
import os
import shutil

import pytest

import lab
from mock_server import certificate, dead_port
from packing import SECONDS, WHEN, analysis, column, compressed, eventually, ingest, put, tar, variant
from queues import Queue, fill, nats, nats_servers, queue, stop, stored  # noqa: F401
from service import Service, service  # noqa: F401

# flake8: noqa: F811


def test_a_worker_stores_what_ingest_would_and_reads_nothing_twice(queue, small_core, tmp_path, db):
    cores, sample = tmp_path / "cores", {"host": "node-1", "time": WHEN, "metrics": {"node_load1": 7}}
    put(cores / "eu" / "core.1", variant(small_core.data, 1))
    put(cores / "eu" / "core.1.json", json.dumps({"host": "node-1", "time": WHEN, "sample": sample}))
    put(cores / "us" / os.fsdecode(b"core \xff%41.zst"), compressed("zstd", variant(small_core.data, 2)))
    put(cores / "us" / "many.tar", tar({f"core.{n}": variant(small_core.data, n) for n in (3, 4)}))
    put(cores / "us" / "notes.txt", "no core")
    flags = cores, "--path-pattern", "{region}/*", "--label", "team=störage 100%", "--cpu", "3"
    assert queue.add(*flags, cwd=tmp_path) == 4 and not (tmp_path / "epicore.db").exists()
    alone = tmp_path / "alone.db"
    assert queue.drain() == ingest(alone, *flags) == {"added": 4, "passed_over": 1}

    def exported(database):
        return sorted(lab.rows("export", "--db", database), key=lambda record: record["id"])
    assert exported(queue.service.db) == exported(alone)
    assert column(queue.service.db, "SELECT count(*) FROM specimens") == [4] and queue.size() == 0
    assert column(queue.service.db, "SELECT value FROM samples") == [7]

    queue.add(*flags)
    assert queue.drain() == {"seen": 4}
    queue.add(cores / "eu", "--again")
    assert queue.drain() == {"unchanged": 1}


def test_since_and_no_specimens_reach_the_worker(queue, small_core, tmp_path):
    members = {"old": variant(small_core.data, 1), "old.json": b'{"time": %d}' % SECONDS,
               "new": variant(small_core.data, 2), "new.json": b'{"time": %d}' % (SECONDS + 7200)}
    both = put(tmp_path / "cores" / "both.tar", tar(members))
    os.utime(both, (SECONDS + 9000,) * 2)
    queue.add(both, "--since", SECONDS + 3600, "--no-specimens")
    assert queue.drain() == {"added": 1, "too_old": 1}
    assert column(queue.service.db, "SELECT count(*) FROM specimens") == [0]
    queue.add(both)
    assert queue.drain() == {"added": 1, "unchanged": 1}


def test_the_service_names_a_crash_whose_binary_only_it_has(queue, orphan_core, tmp_path):
    queue.add(orphan_core.path)
    assert "lacking for 1 crash" in lab.run(*queue.words(["--until-empty"])).stderr
    queue.service.api("PUT", "/symbols", orphan_core.binary)
    queue.add(put(tmp_path / "core", variant(orphan_core.data, 1)))
    assert "lacking" not in lab.run(*queue.words(["--until-empty"])).stderr
    signatures = column(queue.service.db, f"SELECT signature FROM crashes WHERE source = '{tmp_path}/core'")
    assert signatures == [orphan_core.record["signature"]]


def test_no_credential_is_put_on_the_queue(queue, mock, small_core):
    fill(mock, small_core, 2)
    queue.env = mock.s3 | {"AWS_ACCESS_KEY_ID": "hunter2", "AWS_SECRET_ACCESS_KEY": "hunter2"}
    signed = [f"{mock.url}/core.0?signature=hunter2", mock.url.replace("//", "//me:hunter2@") + "/core.1"]
    azure = {"AZURE_STORAGE_ACCOUNT": "lab", "AZURE_STORAGE_SERVICE_ENDPOINT": mock.url}
    done = lab.run("ingest", "s3://bucket/", *signed, "az://box/?sv=1&sig=hunter2", f"{mock.url}/core.1", "--queue",
                   queue.url, status=1, env=queue.env | azure)
    assert done.stdout == "3 queued, 3 failed\n" and done.stderr.count("may be a credential") == 2
    messages = b"".join(queue.contents())
    assert b"s3://bucket/core.0" in messages and b"az://box/" in messages
    assert b"hunter2" not in messages and "hunter2" not in done.stderr

    mock.requests.clear()
    queue.env = mock.s3 | {"AWS_ACCESS_KEY_ID": "the-workers-own"}
    assert queue.drain()["added"] == 2
    assert all("the-workers-own" in request.headers["Authorization"] for request in mock.reads_of("core.0"))
    assert analysis(lab.rows("export", "--db", queue.service.db)[0])["frames"] == small_core.record["frames"]


def test_a_watch_queues_each_core_once_and_the_service_hears_of_its_polls(queue, mock, small_core, background):
    def status():
        return column(queue.service.db, "SELECT status FROM sources WHERE source = 's3://bucket/'")

    def polls():
        return sum("list-type" in request.query for request in mock.requests)

    fill(mock, small_core, 1)
    watch = background("ingest", "s3://bucket/", "--queue", queue.url, "--watch", "--interval", "0.1", env=queue.env)
    worker = queue.worker()
    eventually(lambda: stored(queue.service) == 1 and status() == ["ok"])
    fill(mock, small_core, 2)
    eventually(lambda: stored(queue.service) == 2)
    before = polls()
    eventually(lambda: polls() > before + 2)
    assert watch.log.read_text() == "1 queued\n1 queued\n"

    mock.fault = lambda handler: handler.refuse(403, "AccessDenied")
    eventually(lambda: status() == ["failing"])
    assert column(queue.service.db, "SELECT source FROM failures") == ["s3://bucket/"]
    mock.fault = None
    eventually(lambda: status() == ["ok"] and not column(queue.service.db, "SELECT source FROM failures"))
    stop(watch)
    stop(worker)


def test_a_watch_fills_a_queue_again_that_nats_has_lost(service, mock, small_core, background, tmp_path):
    fill(mock, small_core, 3)
    with nats_servers(tmp_path / "nats") as server:
        queue = Queue(server, service, background, mock.s3)
        watch = background("ingest", "s3://bucket/", "--queue", queue.url, "--watch", "--interval", "0.1", env=mock.s3)
        eventually(lambda: "3 queued" in watch.log.read_text())
        server.kill(0)
        shutil.rmtree(server.folder / "0")
        server.start(0)
        queue.worker()
        eventually(lambda: stored(service) == 3, 120)


def test_a_message_that_is_no_ticket_is_a_failure_and_a_newer_one_is_left(queue, small_core):
    queue.add(small_core.path)
    for body in (b"", b"\xff{", b'{"format": 1, "source": "relative"}', b'{"format": 1, "source": "/a", "facts": [1]}'):
        queue.publish(body)
    assert queue.drain(status=1) == {"added": 1, "failed": 4}
    assert sorted(column(queue.service.db, "SELECT source FROM failures")) == [f"queue:{n}" for n in range(2, 6)]
    queue.publish(b'{"format": 2}')
    worker = queue.worker()
    eventually(lambda: "upgrade the workers" in worker.log.read_text())
    stop(worker)
    assert queue.size() == 1


def test_a_worker_with_a_wrong_token_takes_nothing_and_the_upload_token_is_enough(nats, small_core, background, db):
    with Service(db, env={"EPICORE_TOKEN": "full-" * 8, "EPICORE_UPLOAD_TOKEN": "upload-" * 6}) as service:
        queue = Queue(nats, service, background)
        queue.add(small_core.path)
        done = lab.run(*queue.words([]), env={"EPICORE_TOKEN": "guess-" * 6}, status=1)
        assert "EPICORE_TOKEN" in done.stderr and queue.consumer()["delivered"]["consumer_seq"] == 0
        queue.env = {"EPICORE_TOKEN": "upload-" * 6}
        assert queue.drain() == {"added": 1}


def test_nats_with_tls_and_a_password(small_core, tmp_path):
    cert, key = certificate(tmp_path, "DNS:localhost")
    settings = f'tls {{ cert_file: "{cert}", key_file: "{key}", timeout: 60 }}\n' \
               'authorization { user: me, password: "hunter2,/@", timeout: 60 }'
    with nats_servers(tmp_path / "nats", settings=settings) as server:
        def attempt(host, status, **env):
            url = f"tls://{host}:{server.ports[0]}"
            done = lab.run("ingest", small_core.path, "--queue", url, status=status, env=env)
            assert "hunter" not in done.stderr
            return done.stdout + done.stderr

        assert attempt("me:hunter2%2C%2F%40@localhost", 0, NATS_CA=cert) == "1 queued\n"
        assert attempt("localhost", 0, NATS_CA=cert, NATS_USER="me", NATS_PASSWORD="hunter2,/@") == "1 queued\n"
        assert "NATS_PASSWORD" in attempt("me:hunter3@localhost", 1, NATS_CA=cert)
        assert "NATS_CA" in attempt("me:hunter2%2C%2F%40@localhost", 1)
        assert "NATS_CA" in attempt("me:hunter2%2C%2F%40@127.0.0.1", 1, NATS_CA=cert)


def test_a_queue_that_cannot_be_used_is_explained(nats, small_core, tmp_path):
    def refusal(url, *sources):
        return lab.run("ingest", *sources or [small_core.path], "--queue", url, status=1).stderr

    with dead_port() as port:
        assert "cannot connect" in refusal(f"nats://127.0.0.1:{port}")
    with nats_servers(tmp_path / "plain", jetstream=None) as server:
        assert "--jetstream" in refusal(server.url)
    nats.request("$JS.API.STREAM.CREATE.log", b'{"name": "log"}')
    assert "not a work queue" in refusal(f"{nats.url}/log")
    full = {"name": "full", "subjects": ["full.tickets"], "retention": "workqueue", "max_msgs": 1, "discard": "new"}
    nats.request("$JS.API.STREAM.CREATE.full", json.dumps(full).encode())
    assert "is full" in refusal(f"{nats.url}/full", small_core.path, put(tmp_path / "other", "x"))


@pytest.mark.parametrize("words, cause", [
    (["ingest", "x", "--queue", "http://127.0.0.1"], "must start with nats://"),
    (["ingest", "x", "--queue", "nats://me:hunter2,x@127.0.0.1"], "%2C"),
    (["ingest", "x", "--queue", "nats://127.0.0.1:1/a.b"], "a queue's name"),
    (["ingest", "x", "--queue", "nats://127.0.0.1:1", "--jobs", "2"], "--jobs does not go with --queue"),
    (["ingest", "-", "--queue", "nats://127.0.0.1:1"], "standard input"),
    (["worker"], "needs --queue"),
    (["worker", "--queue", "nats://127.0.0.1:1"], "needs --server"),
])
def test_wrong_usage(words, cause):
    message = lab.run(*words, status=2).stderr
    assert cause in message and "hunter2" not in message
