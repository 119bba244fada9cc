"""Cores as collectors store them, and many crashes from one core."""

import base64
import io
import struct
import subprocess
import tarfile
import time
import zipfile

import elfcore
import lab

WHEN, SECONDS = "2026-03-01T10:00:00Z", 1772359200
PR_UTIME = 48


def variant(core, number):
    """The same crash with another id: its first thread has run for another time."""
    changed = elfcore.Core(core)
    struct.pack_into("<Q", changed.bytes, changed.note(elfcore.NT_PRSTATUS) + PR_UTIME, 1000 + number)
    return bytes(changed.bytes)


def put(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data.encode() if isinstance(data, str) else data)
    return path


def compressed(tool, data, *options):
    return subprocess.run([lab.tool(tool), "-c", *options], input=data, capture_output=True, check=True).stdout


def tar(members, mode="w"):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode=mode) as archive:
        for name, data in members.items():
            info = tarfile.TarInfo(name)
            info.size = len(data)
            archive.addfile(info, io.BytesIO(data))
    return out.getvalue()


def zipped(members, method=zipfile.ZIP_DEFLATED):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", method) as archive:
        for name, data in members.items():
            with archive.open(name, "w", force_zip64=True) as member:
                member.write(data)
    return out.getvalue()


def apport(stream, line=1000, fields="", ending=b"\n"):
    lines = [b" " + base64.b64encode(stream[at:at + line]) for at in range(0, len(stream), line)]
    head = f"ProblemType: Crash\n{fields}ProcMaps:\n CoreDump: base64\nSignal: 11\nCoreDump: base64"
    return ending.join([*head.encode().split(b"\n"), *lines, b"Later: field", b""])


def ingest(db, *arguments, **options):
    """The summary's counts that are not zero, but for those that depend on the machine."""
    (summary,) = lab.rows("ingest", *arguments, "--db", db, **options)
    return {key: count for key, count in summary.items()
            if count and key not in ("new_clusters", "bytes_fetched", "lacking_symbols")}


def column(db, query):
    return [value for row in lab.sql(db, query) for value in row.values()]


def analysis(record):
    """What must not depend on how a core was stored or fetched."""
    return {key: record[key] for key in ("id", "label", "signature", "frames", "registers", "red_zone", "core_size")}


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return value
