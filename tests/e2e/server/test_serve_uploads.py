"""What the service takes: cores, binaries, records and samples."""

import base64
import contextlib
import json
import os
import re
import resource
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import lab
import packing
import pytest
import records
from ingest_fixtures import children_of
from packing import eventually, variant
from service import READ, TOKENS, Service, service  # noqa: F401

sys.path.append(str(lab.ROOT / "scripts"))
from benchmarks import harness  # noqa: E402
from benchmarks.service import uploads  # noqa: E402


@pytest.fixture(scope="module")
def shared(tmp_path_factory, crash_program):
    """One that has the binary of core_of's cores."""
    with Service(tmp_path_factory.mktemp("shared") / "db", env=TOKENS) as started:
        started.curl("/api/v1/symbols/", "-T", crash_program)
        yield started


def only_crash(answer):
    (crash,) = answer["crashes"]
    return crash


def test_curl_uploads_a_core_and_gets_the_verdict_of_analyze(shared, small_core):
    query = "?host=node-7&label=region=eu&label=note=a%26b+c&time=2026-03-01T10:00:00Z&cpu=3&records=1"
    crash = only_crash(json.loads(shared.curl("/api/v1/cores/core.1" + query, "-T", small_core.path)))
    record = crash["record"]
    assert packing.analysis(record) == packing.analysis(small_core.record)
    assert (record["host"], record["cpu"], record["time"]) == ("node-7", 3, packing.WHEN)
    assert (record["labels"], record["source"]) == ({"region": "eu", "note": "a&b c"}, "upload:core.1")
    assert crash["cluster_url"] == f"{shared.url}/clusters/{crash['cluster_id']}" and "NULL" in crash["summary"]

    again = only_crash(shared.api("PUT", "/cores?records=1", small_core.data))
    assert (crash["outcome"], again["outcome"], again["gate"]) == ("added", "unchanged", crash["gate"])
    assert again["record"] == record


FORMS = {tool: lambda data, tool=tool: packing.compressed(tool, data)
         for tool in ("zstd", "gzip", "lz4", "xz", "bzip2")}
FORMS |= {"tar.gz": lambda data: packing.tar({"a/core": data}, "w:gz"), "zip": lambda data: packing.zipped({"c": data}),
          "apport": lambda data: packing.apport(packing.compressed("gzip", data))}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_is_taken_in_chunks(shared, small_core, form):
    body = FORMS[form](variant(small_core.data, 1 + list(FORMS).index(form)))
    crash = only_crash(shared.api("POST", "/cores", iter([body[:7], body[7:]])))
    assert (crash["outcome"], crash["signature"]) == ("added", small_core.record["signature"])


def test_an_archive_brings_its_binaries_and_sidecars_and_a_bad_member_costs_only_itself(shared, orphan_core):
    earlier = only_crash(shared.api("PUT", "/cores", variant(orphan_core.data, 2)))
    body = packing.tar({"core": variant(orphan_core.data, 1), "core.json": b'{"host": "beside"}',
                        "cut": orphan_core.data[:70], "leaf": orphan_core.binary})
    answer = shared.api("PUT", "/cores/bundle.tar?records=1", body)
    record = only_crash(answer)["record"]
    assert (record["signature"], record["host"]) == (orphan_core.record["signature"], "beside")
    assert [failure["source"] for failure in answer["failures"]] == ["upload:bundle.tar#cut"]
    assert shared.request("GET", f"/buildid/{record['build_id']}/debuginfo").body == orphan_core.binary
    assert earlier["signature"] != record["signature"]
    eventually(lambda: shared.get(f"/crashes/{earlier['id']}")["signature"] == record["signature"])


def test_a_zone_whose_plus_was_not_escaped_is_still_read(shared, small_core):
    path = "/cores?records=1&time=2026-03-01T12:00:00+02:00"
    assert only_crash(shared.api("PUT", path, variant(small_core.data, 24)))["record"]["time"] == packing.WHEN


def test_the_name_is_read_for_facts_and_a_source_loses_its_credentials(shared, small_core):
    name = f"core.crash.0.{'ab' * 16}.77.{packing.SECONDS}000000.zst"
    path = f"/cores/{name}?records=1&source=https://me:secret@store.invalid/c%3Fsig=secret"
    record = only_crash(shared.api("PUT", path, variant(small_core.data, 20)))["record"]
    assert (record["time"], record["source"]) == (packing.WHEN, "https://store.invalid/c")


def test_what_is_no_core_is_refused_with_the_cause_and_listed(shared, small_core, crash_program):
    for body, cause in [(b"", "empty"), (b"hello", "not a core"), (crash_program, "/api/v1/symbols"),
                        (packing.tar({"a": b"b"}), "no core in it"), (small_core.data[:70], "")]:
        assert cause in shared.api("PUT", "/cores/faulty", body, status=422)["error"]
    assert "upload:faulty" in [failure["source"] for failure in shared.get("/failures")["failures"]]
    for query, cause in [("time=01/02/2026", "time"), ("label=x", "KEY=VALUE"), ("hots=a", "'hots'"), ("cpu=x", "cpu")]:
        assert cause in shared.api("PUT", f"/cores?{query}", small_core.data, status=400)["error"]
    assert shared.spooled == []


@pytest.mark.plain_only
def test_a_large_upload_takes_little_memory(service, small_core, tmp_path):  # noqa: F811
    core = packing.put(tmp_path / "core", small_core.data + os.urandom(1 << 20) * 64)
    os.truncate(core, 512 << 20)
    crash = only_crash(json.loads(service.curl("/api/v1/cores?records=1", "-T", core)))
    assert crash["record"]["core_size"] == 512 << 20
    status = Path(f"/proc/{service.process.pid}/status").read_text()
    assert int(re.search(r"VmHWM:\s*(\d+)", status)[1]) < 48 << 10


def test_a_worker_that_dies_costs_no_upload(shared, small_core):
    shared.api("PUT", "/cores", variant(small_core.data, 22))
    for worker in eventually(lambda: children_of(shared.process.pid)):
        with contextlib.suppress(ProcessLookupError):
            os.kill(worker, signal.SIGKILL)
    assert shared.api("PUT", "/cores", variant(small_core.data, 23))["added"] == 1


def test_late_symbols_reanalyze_and_the_decision_follows(service, orphan_core):  # noqa: F811
    crash = only_crash(service.api("PUT", "/cores", orphan_core.data))
    build = orphan_core.record["build_id"]
    assert {"module": "leaf", "build_id": build, "missing": "binary"} in crash["missing_symbols"]
    assert build in [row["build_id"] for row in service.get("/symbols/missing")["builds"]]
    service.api("PATCH", f"/clusters/{crash['cluster_id']}", {"state": "ignored", "note": "known"})

    def has():
        (found,) = service.api("POST", "/symbols/find", {"build_ids": [build.upper()]})["builds"]
        return found["executable"], found["debuginfo"]

    assert has() == (False, False)
    assert service.api("PUT", f"/symbols/{build}", orphan_core.stripped)["stored"] and has() == (True, False)
    assert service.api("PUT", "/symbols", orphan_core.debug)["stored"] and has() == (True, True)
    assert not service.api("PUT", "/symbols", orphan_core.stripped)["stored"]
    following = only_crash(service.api("PUT", "/cores", variant(orphan_core.data, 1)))
    assert following["signature"] == orphan_core.record["signature"]
    eventually(lambda: service.get(f"/crashes/{crash['id']}")["frames"] == orphan_core.record["frames"])
    cluster = service.get(f"/clusters/{crash['cluster_id']}")
    assert (cluster["id"], cluster["crashes"], cluster["note"]) == (following["cluster_id"], 2, "known")


def test_symbols_that_came_just_before_a_kill_are_used_after_it(service, orphan_core):  # noqa: F811
    crash = only_crash(service.api("PUT", "/cores", orphan_core.data))
    service.kill()
    packing.put(Path(f"{service.db}.symbols") / orphan_core.record["build_id"] / "executable", orphan_core.binary)
    left = packing.put(Path(f"{service.db}.spool") / "upload-AbCdEf", b"half")
    service.start()
    eventually(lambda: service.get(f"/crashes/{crash['id']}")["signature"] == orphan_core.record["signature"])
    assert not left.exists()


def test_unfit_binaries_are_refused_with_the_cause(shared, small_core, orphan_core, tmp_path):
    bare = lab.build("library.c", tmp_path / "bare", "gcc -shared -fPIC -Wl,--build-id=none")
    for path, body, cause in [("", small_core.data, "a core"), ("", b"#!/bin/sh", "not a 64-bit"),
                              ("", bare, "no build id"),
                              ("", orphan_core.binary[:9000], "cut short"),
                              ("", orphan_core.binary[:40] + bytes(8) + orphan_core.binary[48:9000], "cut short"),
                              ("", packing.compressed("gzip", orphan_core.binary), "compressed"),
                              ("0" * len(orphan_core.record["build_id"]), orphan_core.binary, "build id is")]:
        assert cause in shared.api("PUT", f"/symbols/{path}", body, status=422)["error"]


def test_a_downloaded_specimen_opens_in_gdb_with_the_symbols_of_debuginfod(tmp_path, orphan_core):
    build, core = orphan_core.record["build_id"], tmp_path / "specimen"
    with Service(tmp_path / "db", env=TOKENS) as started:
        for part in (orphan_core.stripped, orphan_core.debug):
            started.api("PUT", "/symbols", part)
        crash = only_crash(started.api("PUT", "/cores", orphan_core.data))
        started.curl(f"/api/v1/crashes/{crash['id']}/specimen", "-o", core)
        env = lab.environment({"DEBUGINFOD_URLS": started.url.replace("//", f"//x:{READ}@"),
                               "DEBUGINFOD_CACHE_PATH": tmp_path / "cache"})
        binary = Path(lab.shell("debuginfod-find", "executable", build, env=env).strip())
        trace = lab.shell("gdb", "-nx", "-batch", "-iex", "set debuginfod enabled on", "-ex", "bt", binary, core,
                          env=env)
        for path in (f"{'0' * 40}/debuginfo", f"{build}/source/a.c", "../db/executable", f"{build}/../../db"):
            assert started.request("GET", f"/buildid/{path}").status == 404
    assert binary.read_bytes() == orphan_core.stripped and re.search(r"run_query .*crash\.c:\d+", trace)


@pytest.mark.plain_only
def test_no_path_that_an_upload_names_is_touched_and_each_answer_follows_an_fsync(tmp_path, small_core, crash_program):
    folder, trace = tmp_path / "named-by-the-upload", tmp_path / "trace"
    nameless = lab.build("crash.c", folder / "nameless", f"{lab.FRAME_POINTERS} -Wl,--build-id=none")
    cores = [small_core.path, lab.dump([nameless, "null_deref"], tmp_path / "core")]
    link = packing.put(tmp_path / "link", f"{folder}/shared.debug\0".encode() + bytes(range(20)))
    lab.shell("objcopy", f"--add-section=.gnu_debugaltlink={link}", crash_program, tmp_path / "linked")
    strace = [lab.tool("strace"), "-Dfy", "-o", trace, "-e",
              "trace=%file,fsync,fdatasync,pwrite64,sendto,sendmsg,writev"]
    with Service(tmp_path / "db", "--refresh", "1h", under=strace) as traced:
        eventually(lambda: traced.request("GET", "/api/v1/overview").status == 200)
        for core in cores:
            assert "null_deref" in lab.analyze(core)["signature"]
            assert "null_deref" not in only_crash(traced.api("PUT", "/cores", core))["signature"]
        traced.api("PUT", "/symbols", tmp_path / "linked")
        traced.api("PUT", "/cores", variant(small_core.data, 1))
    calls = eventually(lambda: re.search(rf"^{traced.process.pid} +\+\+\+", text := trace.read_text(), re.M) and text)
    touched = [line for line in calls.splitlines() if "pwrite64" not in line and "send" not in line]
    assert [line for line in touched if str(folder) in line or str(crash_program.parent) in line] == []

    # Background jobs write and sync the log at any moment, so only the calls of the thread that answers count.
    before = []
    for part in calls.split('"HTTP/1.1 200')[1:4]:
        thread = part.splitlines()[-1].split()[0]
        before.append("\n".join(line for line in part.splitlines() if line.startswith(f"{thread} ")))
    for part in before[:2]:
        assert re.findall(r"(pwrite64|sync)\(\d+<[^>]*db-wal>", part)[-2:] == ["pwrite64", "sync"]
    synced = re.findall(rf"fsync\(\d+<{tmp_path}/([^>]*)>", before[2])
    assert synced[0].startswith("db.spool/")
    assert synced[1:3] == [f"db.symbols/{small_core.record['build_id']}", "db.symbols"]


def test_records_are_stored_once_and_a_bad_item_costs_only_itself(shared):
    good = [records.crash(f"batch-{n}", "batched", "main") for n in range(1200)]
    lines = [json.dumps(item) for item in [good[0], {"id": 5}, records.crash("x") | {"specimen": "aGk="}, *good[1:]]]
    body = "\ufeff" + "\r\n".join([*lines, "{broken", ""])
    answer = shared.api("POST", "/records", body)
    assert [crash["id"] for crash in answer["crashes"]] == [record["id"] for record in good]
    assert (answer["added"], [item["line"] for item in answer["refused"]]) == (1200, [2, 3, 1203])
    assert [crash["gate"] for crash in answer["crashes"]] == ["new"] + ["known"] * 1199
    again = shared.api("POST", "/records?backfill=1", good[:3])
    assert again["unchanged"] == 3 and [crash["gate"] for crash in again["crashes"]] == [None] * 3
    assert "line 1" in shared.api("POST", "/records", "id,host\n", status=422)["error"]
    assert shared.api("POST", "/records", "{}".encode("utf-16"), status=422)["error"].startswith("the body: ")


def test_a_record_of_a_stripped_binary_is_named_before_it_is_judged(service, orphan_core, db, tmp_path):  # noqa: F811
    service.api("PUT", "/symbols", orphan_core.binary)
    service.api("PUT", "/cores", variant(orphan_core.data, 1))
    lab.run("ingest", orphan_core.path, "--db", db, "--host", "runner", "--label", "commit=b")
    (record,) = records.exported(db)
    lab.run("show", record["id"], "--specimen", tmp_path / "specimen", "--db", db)
    specimen = base64.b64encode(packing.compressed("zstd", (tmp_path / "specimen").read_bytes())).decode()
    crash = only_crash(service.api("POST", "/records?records=1", record | {"specimen": specimen}))
    assert record["signature"] != crash["signature"] == orphan_core.record["signature"] and crash["gate"] == "known"
    assert all(crash["record"][key] == record[key] for key in ("host", "time", "labels", "source", "core_size"))
    assert service.request("GET", f"/api/v1/crashes/{record['id']}/specimen").body[:4] == b"\x7fELF"


def test_inputs_and_polls_from_elsewhere_go_into_the_ledger(shared):
    failed = {"input": "s3://b/bad", "stamp": "ffffffffffffffff", "failures": [{"reason": "gone", "transient": True}]}
    shared.api("POST", "/records", [{"input": "s3://b/good", "stamp": "1f", "crashes": [records.crash("in")]}, failed])
    good, bad, unread = shared.api("POST", "/inputs/find", {"sources": ["s3://b/good", "s3://b/bad", "x"]})["inputs"]
    assert (good["stamp"], good["failed_at"], unread) == ("000000000000001f", None, None)
    assert (bad["stamp"], bad["transient"], bad["attempts"]) == (failed["stamp"], True, 1)
    shared.api("POST", "/polls", {"source": "s3://b/", "interval": "30s"}, status=400)
    for failures, status in [([], "ok"), ([{"reason": "403"}], "failing"), ([], "ok")]:
        shared.api("POST", "/polls", {"source": "s3://b/", "interval": 30, "failures": failures})
        assert [source["status"] for source in shared.get("/sources")["sources"]] == [status]
        assert shared.sql("SELECT count(*) FROM failures WHERE source = 's3://b/'") == [[len(failures)]]


def test_samples_and_an_inventory_are_stored(shared):
    sample = json.dumps({"host": "sampled", "time": records.ago(minutes=1), "metrics": {"node_load1": 2.5}})
    answer = shared.api("POST", "/samples", f'{sample}\n{{"metrics": {{}}}}\n')
    assert (answer["added"], [item["line"] for item in answer["refused"]]) == (1, [2])
    assert shared.api("POST", "/samples", sample)["repeated"] == 1
    assert shared.sql("SELECT value FROM samples WHERE host = 'sampled'") == [[2.5]]
    assert shared.api("POST", "/inventory", "Host;CPUs\r\nlisted;8\r\n")["rows"] == 1
    assert shared.sql("SELECT cpus FROM inventory WHERE host = 'listed'") == [[8]]
    assert shared.api("POST", "/inventory", "host,cpus\na,many\n", status=422)["error"].startswith("the body:2")


@pytest.mark.plain_only
def test_a_full_disk_refuses_uploads_and_loses_none(tmp_path, small_core, unshare):
    mount = f'mount -t tmpfs -o size=140m none {tmp_path} && exec "$@"'
    with Service(tmp_path / "db", under=[*unshare, "--mount", "sh", "-c", mount, "sh"]) as cramped:
        assert "free" in cramped.api("PUT", "/cores", small_core.data + b"x" * (20 << 20), status=507)["error"]
        assert cramped.api("PUT", "/cores", small_core.data)["added"] == 1


def test_what_the_database_cannot_store_is_not_acknowledged_and_can_be_sent_again(service):  # noqa: F811
    def send(number):
        return service.request("POST", "/api/v1/records", records.crash(number, f"site_{number}"))

    assert send(0).json["added"] == 1
    usual = resource.prlimit(service.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(service.process.pid, resource.RLIMIT_FSIZE, (4096, usual[1]))
    with ThreadPoolExecutor(8) as pool:
        assert {reply.status for reply in pool.map(send, range(1, 17))} == {500}
        resource.prlimit(service.process.pid, resource.RLIMIT_FSIZE, usual)
        assert [reply.json["added"] for reply in pool.map(send, range(1, 17))] == [1] * 16
    assert service.sql("SELECT count(DISTINCT symbol), (SELECT sum(crashes) FROM clusters) FROM crashes") == [[17, 17]]


def test_sigterm_lets_an_upload_under_way_finish(service, small_core):  # noqa: F811
    def body():
        yield small_core.data[:1000]
        eventually(lambda: service.spooled)
        service.process.send_signal(signal.SIGTERM)
        eventually(lambda: service.request("GET", "/healthz").status == 503)
        yield small_core.data[1000:]

    assert service.api("PUT", "/cores", body())["added"] == 1
    assert service.process.wait(120) == 0


def test_50_uploaders_and_repeated_kills_lose_nothing_that_was_acknowledged(tmp_path, small_core, crash_program):
    bench = harness.Bench(tmp_path, tmp_path)
    bench.environment = lab.environment()
    made = uploads.Uploads(lambda number: variant(small_core.data, number), crash_program.read_bytes(),
                           small_core.record)
    load, lost = uploads.storm(bench, made, kills=5, most_between=120)
    assert (lost, load.refusals) == (0, []) and load.broken_off
    load.acknowledged["cores"].append(-1)
    assert uploads.count_lost(bench, load, made) == 1


def test_a_core_that_comes_again_with_another_host_moves_and_says_so(shared, small_core, tmp_path):
    core = packing.put(tmp_path / "core", variant(small_core.data, 77))
    moves = [only_crash(shared.api("PUT", f"/cores?host={host}", core))["former_host"] for host in "aab"]
    assert moves == [None, None, "a"] and "from the host a to b" in shared.log
    said = lab.run("upload", core, "--host", "c", "--server", shared.url, env=shared.env).stderr
    assert "stored under the host b, and has moved to c" in said
    said = lab.run("ingest", core, "--host", "d", "--db", shared.db).stderr
    assert "1 crash had been stored under another host" in said
