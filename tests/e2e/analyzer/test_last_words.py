"""What a program said as it gave up, who sent its signal, and pointers from freed memory."""

import ctypes.util
import platform
import shutil
import socket
import subprocess
import threading
import time

import pytest

import lab
from records import column

SCENARIOS = ["own_check", "described_check", "own_die", "logged_check", "logged_fatal", "invalid_free", "freed",
             "freed_second", "poisoned", "overwritten", "killed", "killed_passing_on", "killed_aborting",
             "killed_blocking_all", "alarmed", "aborted_passing_on"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("words")
    program = lab.build("last_words.c", folder / "words")
    for name in SCENARIOS:
        with open(folder / f"{name}.out", "w") as output:
            lab.dump([program, name], folder / "cores" / name, stdout=output)
    return folder


@pytest.fixture(scope="module")
def records(folder):
    return dict(zip(SCENARIOS, lab.analyze_all([folder / "cores" / name for name in SCENARIOS])))


@pytest.mark.parametrize("name, signature, message", [
    ("own_check", "assertion: own_check | main [sink > 2]", "words.c:12: Assertion 'sink > 2' failed."),
    ("described_check", "assertion: described_check | main [rows != 0]", "words.c:34: Assertion 'rows != 0' failed."),
    ("own_die", "abort: own_die | main", "cannot open shard 7"),
    ("logged_check", "assertion: logged_check | main [n == 7]", "Check failed: n == 7 (0 vs. 7) shard"),
    ("logged_fatal", "abort: logged_fatal | main", "no such shard"),
    ("aborted_passing_on", "abort: aborted_passing_on | main", None),
])
def test_the_message_is_read_from_the_call_or_the_stack(records, name, signature, message):
    assert (records[name]["signature"], records[name]["message"]) == (signature, message)


def test_a_specimen_holds_the_same_words_and_tags(folder, records, db):
    lab.run("ingest", folder / "cores", "--db", db)
    chosen = [records[name] for name in ("described_check", "own_die", "logged_check", "logged_fatal", "freed_second")]
    assert set(column(db, "SELECT crash_id FROM specimens")) >= {record["id"] for record in chosen}
    for record in chosen:
        lab.run("show", record["id"], "--specimen", db.with_name(record["id"]), "--db", db)
    again = lab.analyze_all([db.with_name(record["id"]) for record in chosen])
    assert [(each["message"], each["tags"]) for each in again] == [(each["message"], each["tags"]) for each in chosen]


@pytest.mark.parametrize("allocator", ["jemalloc", "tcmalloc_minimal"])
def test_an_invalid_free_is_one_cluster_under_every_allocator(folder, records, tmp_path, allocator):
    library = ctypes.util.find_library(allocator) or lab.missing(allocator)
    core = lab.dump(["env", f"LD_PRELOAD={library}", folder / "words", "invalid_free"], tmp_path / "core")
    record = lab.analyze(core)
    assert record["signature"] == records["invalid_free"]["signature"] == "heap-corruption: invalid_free | main"
    if allocator == "tcmalloc_minimal":
        assert record["message"] == "Attempt to free invalid pointer 0x3a5c96e1d7b0"


def test_only_a_pointer_from_freed_memory_is_tagged(records):
    tagged = {name for name, record in records.items() if "use-after-free" in record["tags"]}
    assert tagged == {"freed", "freed_second", "poisoned"}


def test_an_abort_from_outside_is_never_called_the_programs_own(folder, records):
    senders = {name: record["features"]["sender"] for name, record in records.items()
               if name.startswith(("killed", "a"))}
    # From glibc 2.41 on, abort blocks every signal, so the core is like that of a handler which blocks them all.
    erases_mask = tuple(map(int, platform.libc_ver()[1].split(".")[:2])) >= (2, 41)
    assert senders == {"killed": "other-process", "killed_passing_on": "outside",
                       "killed_aborting": None if erases_mask else "outside",
                       "killed_blocking_all": None, "alarmed": "self", "aborted_passing_on": "self"}
    assert records["killed_passing_on"]["label"] == "external-signal"
    pid = int((folder / "killed.out").read_text())
    assert [record["sender_pid"] for record in records.values() if record["sender_pid"]] == [pid]
    assert f"The sender was process {pid}." in lab.run("analyze", folder / "cores" / "killed").stdout


def test_a_failed_assertion_of_redis_is_named_after_the_command(tmp_path):
    server = shutil.copy(lab.tool("redis-check-rdb"), tmp_path / "redis-server")

    def ask():
        for _ in range(200):
            with socket.socket(socket.AF_UNIX) as client:
                if client.connect_ex(str(tmp_path / "s")) == 0:
                    client.sendall(b"DEBUG ASSERT\r\n")
                    return client.recv(1)
            time.sleep(0.05)

    asking = threading.Thread(target=ask)
    asking.start()
    core = lab.dump([server, "--port", 0, "--unixsocket", tmp_path / "s", "--enable-debug-command", "yes",
                     "--crash-memcheck-enabled", "no"], tmp_path / "core", stdin=subprocess.DEVNULL)
    asking.join()
    record = lab.analyze(core)
    assert (record["label"], record["symbol"]) == ("assertion", "debugCommand")
    assert record["signature"].endswith(" [1 == 2]")
