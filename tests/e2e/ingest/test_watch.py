"""`ingest --watch`."""

import resource
import signal
import time

import lab
from mock_server import BUCKET
from packing import column, compressed, eventually, put, variant

WATCH = ("--watch", "--interval", "0.05")


def polls(mock):
    return sum("list-type" in request.query and "continuation-token" not in request.query for request in mock.requests)


def wait_for_polls(mock, count):
    target = polls(mock) + count
    eventually(lambda: polls(mock) >= target)


def test_new_objects_are_read_and_old_ones_never_again(small_core, mock, background, db):
    mock.objects = {"first": small_core.data, "damaged": small_core.data[:100], "log": b"text"}
    watch = background("ingest", f"s3://{BUCKET}", *WATCH, "--db", db, env=mock.s3)
    wait_for_polls(mock, 2)
    reads = {key: len(mock.reads_of(key)) for key in mock.objects}
    mock.objects = mock.objects | {"second": variant(small_core.data, 2)}
    wait_for_polls(mock, 4)
    watch.terminate()
    assert watch.wait(60) == 0
    assert {key: len(mock.reads_of(key)) for key in reads} == reads
    assert column(db, "SELECT count(*) FROM crashes UNION ALL SELECT attempts FROM failures") == [2, 1]
    assert len(watch.log.read_text().splitlines()) == 3


def test_it_comes_back_to_a_core_that_was_still_being_written(large_core, tmp_path, background, db):
    lab.needs_kernel_cores()
    data, core = compressed("zstd", large_core.data, "-1"), tmp_path / "cores" / "core.zst"
    put(core, data[:20])
    watch = background("ingest", core.parent, *WATCH, "--db", db)
    for size, words in ((len(data) // 2, "1 failed"), (len(data), "1 added"), (None, "1 improved")):
        eventually(lambda: words in watch.log.read_text())
        with open(core, "ab") as file:
            file.write(data[file.tell():size])
    assert column(db, "SELECT signature FROM crashes") == [large_core.record["signature"]]
    assert not lab.sql(db, "SELECT * FROM failures") and not lab.sql(db, "SELECT * FROM tags WHERE tag = 'truncated'")
    assert core.read_bytes() == data


def test_it_outlasts_an_outage_and_tries_an_archived_object_less_and_less_often(small_core, mock, background, db):
    mock.objects = {"core": small_core.data}
    mock.fault = lambda handler: handler.answer(503)
    watch = background("ingest", f"s3://{BUCKET}", *WATCH, "--retries", 0, "--db", db, env=mock.s3)
    wait_for_polls(mock, 2)
    assert column(db, "SELECT source FROM failures") == [f"s3://{BUCKET}/"]

    tried = []
    mock.fault = lambda handler: (handler.seen.key and not tried.append(time.monotonic()) and len(tried) <= 5
                                  and handler.refuse(403, "InvalidObjectState"))
    eventually(lambda: "1 added" in watch.log.read_text())
    assert tried[5] - tried[4] > 0.05 * 2**4 * 0.75 * 0.9, "a pause is at most a quarter short of its doubling"
    assert not lab.sql(db, "SELECT * FROM failures")


def test_it_outlasts_a_disk_that_takes_no_more(small_core, mock, background, db):
    watch = background("ingest", f"s3://{BUCKET}", *WATCH, "--db", db, env=mock.s3)
    wait_for_polls(mock, 2)
    limits = resource.prlimit(watch.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(watch.pid, resource.RLIMIT_FSIZE, (16384, limits[1]))
    mock.objects = {"core": small_core.data}
    eventually(lambda: str(db) in watch.log.read_text())
    resource.prlimit(watch.pid, resource.RLIMIT_FSIZE, limits)
    eventually(lambda: "1 added" in watch.log.read_text())
    assert column(db, "SELECT signature FROM crashes JOIN specimens ON crash_id = id") == [
        small_core.record["signature"]]


def test_symbols_that_arrive_during_a_watch_name_the_next_crash(orphan_core, tmp_path, background, db):
    put(tmp_path / "cores" / "early", variant(orphan_core.data, 1))
    (tmp_path / "symbols").mkdir()
    watch = background("ingest", tmp_path / "cores", *WATCH, "--symbols", tmp_path / "symbols", "--db", db)
    eventually(lambda: "1 added" in watch.log.read_text())
    put(tmp_path / "symbols" / "leaf", orphan_core.binary)
    put(tmp_path / "cores" / "late", variant(orphan_core.data, 2))
    eventually(lambda: watch.log.read_text().count("1 added") == 2)
    assert column(db, "SELECT signature FROM crashes WHERE source LIKE '%late'") == [orphan_core.record["signature"]]


def test_sigterm_in_mid_read_keeps_what_is_done_and_blames_nothing(small_core, mock, background, db):
    mock.objects = {"done": small_core.data, "held": variant(small_core.data, 1)}
    mock.fault = lambda handler: handler.seen.key == "held" and handler.stall()
    watch = background("ingest", f"s3://{BUCKET}", *WATCH, "--timeout", "1h", "--db", db, env=mock.s3)
    eventually(lambda: mock.reads_of("held") and lab.sql(db, "SELECT id FROM crashes"))
    watch.send_signal(signal.SIGTERM)
    assert watch.wait(60) == 0 and "1 added, 1 left for a later run" in watch.log.read_text()
    assert not lab.sql(db, "SELECT * FROM failures")
