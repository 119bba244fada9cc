"""Cores as collectors store them."""

import gzip
import io
import json
import os
import subprocess
import zipfile
import zlib

import pytest

import lab
from packing import SECONDS, WHEN, analysis, apport, column, compressed, ingest, put, tar, variant, zipped

FORMS = {
    **{tool: lambda data, tool=tool: compressed(tool, data) for tool in ("zstd", "lz4", "xz", "gzip", "bzip2")},
    **{f"two {tool} streams": lambda data, tool=tool: compressed(tool, data[:300]) + compressed(tool, data[300:])
       for tool in ("zstd", "lz4", "xz", "gzip", "bzip2")},
    "legacy lz4": lambda data: compressed("lz4", data, "-l"),
    "zstd with a long window": lambda data: compressed("zstd", data, "--long=28"),
    "padded gzip": lambda data: gzip.compress(data) + bytes(700),
    "apport with gzip": lambda data: apport(gzip.compress(data)),
    "apport with zstd": lambda data: apport(compressed("zstd", data), line=7),
    "apport with zlib": lambda data: apport(zlib.compress(data)),
    "apport with long CRLF lines": lambda data: apport(gzip.compress(data, 0), line=200000, ending=b"\r\n"),
    "tar": lambda data: tar({"log": b"text", "core": data}),
    "tar.xz": lambda data: tar({"core": data}, "w:xz"),
    "stored zip": lambda data: zipped({"cœur/é": data}, zipfile.ZIP_STORED),
    "zstd in tar.gz in zip": lambda data: zipped({"a.tgz": tar({"core.zst": compressed("zstd", data)}, "w:gz")}),
}


def test_every_form_gives_the_record_of_the_plain_core(small_core, tmp_path):
    files = [put(tmp_path / name, pack(small_core.data)) for name, pack in FORMS.items()]
    for name, record in zip(FORMS, lab.rows("analyze", *files), strict=True):
        assert analysis(record) == analysis(small_core.record), name


def test_a_core_larger_than_what_is_kept_of_a_stream_gives_the_same_record(crash_program, tmp_path):
    for dump in (lab.dump, lab.gcore):  # gdb writes the notes last
        core = dump([crash_program, "failed_assert", "nested", "8", "80"], tmp_path / "core")
        subprocess.run([lab.tool("zstd"), "-qf", "--fast=20", core], check=True)
        plain, streamed = lab.rows("analyze", core, tmp_path / "core.zst")
        assert analysis(streamed) == analysis(plain) and streamed["message"] == plain["message"]
        for file in (core, tmp_path / "core.zst"):
            file.unlink()


@pytest.mark.plain_only
def test_a_stream_is_not_unpacked_into_memory(crash_program, tmp_path):
    core = lab.dump([crash_program, "null_deref", "none", "1", "160"], tmp_path / "core")
    subprocess.run([lab.tool("zstd"), "-q", "--rm", "--fast=20", core], check=True)
    done = subprocess.run([lab.tool("time"), "-f%M", *lab.command("analyze", tmp_path / "core.zst")],
                          env=lab.environment(), capture_output=True, text=True, check=True)
    (tmp_path / "core.zst").unlink()
    assert int(done.stderr.split()[-1]) < 128 << 10


def test_a_sparse_member_of_a_tar_has_its_holes(small_core, tmp_path):
    subprocess.run(["cp", "--sparse=always", small_core.path, tmp_path / "core"], check=True)
    subprocess.run(["tar", "--sparse", "-cf", "sparse.tar", "core"], cwd=tmp_path, check=True)
    assert analysis(lab.analyze(tmp_path / "sparse.tar")) == analysis(small_core.record)


@pytest.mark.parametrize("tool", ["zstd", "gzip", "xz", "lz4", "bzip2"])
def test_a_cut_stream_is_a_truncated_core_and_a_damaged_one_a_failure(large_core, tmp_path, db, tool):
    lab.needs_kernel_cores()
    whole = compressed(tool, large_core.data[:1500000], *(["-B4"] if tool == "lz4" else ["-1"]))
    record = lab.analyze(put(tmp_path / "cut", whole[:len(whole) * 3 // 4]))
    assert record["id"] == large_core.record["id"] and "truncated" in record["tags"]
    damaged = bytearray(whole)
    damaged[len(whole) // 2] ^= 0x55
    assert ingest(db, put(tmp_path / "damaged", damaged), put(tmp_path / "stub", whole[:12]), status=1) == {"failed": 2}
    assert tool in column(db, "SELECT reason FROM failures ORDER BY source")[0]


def test_each_core_of_an_artifact_is_stored_with_its_own_sidecar(small_core, tmp_path, db):
    members = {"./a/core.json": b'{"host": "before"}', "./a/core": variant(small_core.data, 1),
               "b/core": variant(small_core.data, 2), "b/core.json": b'{"host": "after"}',
               "c/core": variant(small_core.data, 3), "d/core": small_core.data[:200], "log.gz": gzip.compress(b"log")}
    artifact = put(tmp_path / "job.tar.gz", tar(members, "w:gz"))
    put(tmp_path / "job.tar.gz.json", '{"host": "outer"}')
    assert ingest(db, artifact, status=1) == {"added": 3, "failed": 1}
    assert column(db, "SELECT source, host FROM crashes ORDER BY source") == [
        f"{artifact}#a/core", "before", f"{artifact}#b/core", "after", f"{artifact}#c/core", "outer"]
    assert column(db, "SELECT source FROM failures") == [f"{artifact}#d/core"]


@pytest.mark.parametrize("pack", [tar, zipped])
def test_a_cut_archive_gives_the_cores_before_the_cut_and_a_failure(small_core, tmp_path, db, pack):
    whole = pack({"core": small_core.data, "noise": os.urandom(300000), "lost": variant(small_core.data, 1)})
    cut = put(tmp_path / "cut", whole[:len(pack({"core": small_core.data})) + 100000])
    assert ingest(db, cut, status=1) == {"added": 1, "failed": 1}
    assert "cut short" in column(db, "SELECT reason FROM failures")[0]


@pytest.mark.parametrize("order", [["leaf", "core"], ["core", "leaf"]])
@pytest.mark.parametrize("options", [[], ["--all-threads"]])
def test_binaries_in_an_artifact_serve_as_symbols(orphan_core, tmp_path, order, options):
    contents = {"leaf": orphan_core.binary, "core": orphan_core.data}
    artifact = put(tmp_path / "job.zip", zipped({f"../../{name}": contents[name] for name in order}))
    record = lab.analyze(artifact, "--symbol-cache", tmp_path / "cache", *options)
    assert analysis(record) == analysis(orphan_core.record)
    assert [path.name for path in (tmp_path / "cache").glob("*/*")] == ["leaf"]


def test_binaries_in_an_unpacked_artifact_serve_as_symbols(orphan_core, tmp_path, db):
    put(tmp_path / "job" / "bin" / "leaf", orphan_core.binary)
    put(tmp_path / "job" / "cores" / "core", orphan_core.data)
    ingest(db, tmp_path / "job")
    assert column(db, "SELECT signature FROM crashes") == [orphan_core.record["signature"]]


@pytest.mark.parametrize("unzipped", [False, True])
def test_the_dump_handlers_pod_is_not_taken_for_the_host(small_core, tmp_path, unzipped):
    name = "0d5e-dump-1700000000-web-6f9-crash-7-11"
    info = f'{{"timestamp": "{SECONDS}", "hostname": "web-6f9", "exe": "not "escaped", "node_hostname": "node-9"}}'
    members = {f"{name}-dump-info.json": info.encode(), f"{name}.core": small_core.data,
               f"{name}-pod-info.json": json.dumps({"metadata": {"name": "web-6f9", "namespace": "shop"}}).encode()}
    for path, data in members.items() if unzipped else [(f"{name}.zip", zipped(members))]:
        put(tmp_path / path, data)
    record = lab.analyze(tmp_path)
    assert [record[key] for key in ("host", "time", "labels")] == [
        "node-9", WHEN, {"pod": "web-6f9", "namespace": "shop"}]


@pytest.mark.parametrize("method", [zipfile.ZIP_DEFLATED, zipfile.ZIP_STORED])
@pytest.mark.parametrize("zip64", [False, True])
def test_a_zip_whose_writer_was_killed_gives_a_truncated_crash(large_core, tmp_path, db, method, zip64):
    lab.needs_kernel_cores()
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", method) as archive:
        archive.writestr("a-dump-info.json", '{"node_hostname": "node-9"}')
        archive.writestr("empty", "")
        with archive.open("a.core", "w", force_zip64=zip64) as member:
            member.write(large_core.data[:1500000])
            unfinished = put(tmp_path / "a.zip", out.getvalue())
    assert ingest(db, unfinished, status=1) == {"added": 1, "failed": 1}
    (crash,) = lab.rows("export", "--db", db)
    assert (crash["id"], crash["host"]) == (large_core.record["id"], "node-9") and "truncated" in crash["tags"]


@pytest.mark.parametrize("hostname, host, labels", [
    ("db-1.example.org\n", "db-1.example.org", {}), ("localhost", None, {}),
    ("web-7d4b9c6f8d-x2x4z", None, {"pod": "web-7d4b9c6f8d-x2x4z"}), ("0a1b2c3d4e5f", None, {"pod": "0a1b2c3d4e5f"})])
def test_an_abrt_folder_gives_its_time_and_host(small_core, tmp_path, hostname, host, labels):
    members = {"ccpp-1/coredump.zst": compressed("zstd", small_core.data), "ccpp-1/time": str(SECONDS).encode(),
               "ccpp-1/hostname": hostname.encode(), "ccpp-1/environ": b"A=b"}
    for path, data in members.items():
        put(tmp_path / path, data)
    for record in lab.rows("analyze", tmp_path / "ccpp-1", put(tmp_path / "abrt.tar", tar(members))):
        assert [record[key] for key in ("host", "time", "labels")] == [host, WHEN, labels]


def test_an_apport_date_is_used_once_the_file_has_lost_its_own_time(small_core, tmp_path):
    fields = "Date: Sun Mar  1 10:00:00 2026\nPackage: leaf 1.2\n"
    report = put(tmp_path / "leaf.crash", apport(gzip.compress(small_core.data), fields=fields))
    os.utime(report, (SECONDS + 86400 * 9,) * 2)
    record = lab.analyze(report)
    assert (record["time"], record["labels"]) == (WHEN, {"package": "leaf 1.2"})
    os.utime(report, (SECONDS + 3600 * 5,) * 2)
    assert lab.analyze(report)["time_from"] != "metadata"


def test_containers_with_no_core_are_passed_over_and_endless_ones_refused(small_core, tmp_path, db):
    nested = small_core.data
    for _ in range(8):
        nested = gzip.compress(nested)
    files = {"log.gz": gzip.compress(b"log"), "empty.zst": compressed("zstd", b""), "empty.xz": compressed("xz", b""),
             "logs.zip": zipped({"log": b"log"}), "python.crash": b"ProblemType: Crash\nTraceback: x\n",
             "nested": nested, "bad.crash": b"ProblemType: Crash\nCoreDump: base64\n !!!!\n"}
    for name, data in files.items():
        put(tmp_path / "files" / name, data)
    assert ingest(db, tmp_path / "files", status=1) == {"passed_over": 5, "failed": 2}
    assert column(db, "SELECT reason FROM failures ORDER BY source") == [
        "damaged apport report: CoreDump is not base64", "too many containers, one within another"]
