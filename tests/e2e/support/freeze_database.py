"""Makes the fixture of a database format in schema/databases/, and unpacks those fixtures for the tests.

Before a release that has a new format, run this file with EPICORE naming the release's binary. A fixture is the
database file as that binary left it, and what the binary said that the file holds.
"""

import hashlib
import json
import lzma
import sqlite3
import tempfile
from pathlib import Path

import lab
from records import column, crash, exported, frame, load, rules

FOLDER = lab.ROOT / "tests" / "e2e" / "schema" / "databases"
FORMATS = sorted(int(path.name.split(".")[0].removeprefix("format-")) for path in FOLDER.glob("*.db.xz"))
# The views of what users store. The others are derived.
FACTS = ["inventory", "marks", "profiles", "samples", "specimens", "failures", "sources", "labels", "registers"]
DECISIONS = "SELECT crashes.id, state, note, ticket FROM crashes JOIN clusters ON clusters.id = cluster_id ORDER BY 1"
SCENARIOS = ["null_deref", "null_deref", "failed_assert", "double_free", "null_return_slot", "slipped_rsp", "recurse"]


def thaw(version, db):
    """Writes that format's database to `db`, and gives what it holds."""
    db.write_bytes(lzma.decompress((FOLDER / f"format-{version}.db.xz").read_bytes()))
    return json.loads(lzma.decompress((FOLDER / f"format-{version}.json.xz").read_bytes()))


def specimen_hashes(db):
    hashes = {}
    for crash_id in column(db, "SELECT crash_id FROM specimens"):
        lab.run("show", crash_id, "--specimen", db.with_name(crash_id), "--db", db)
        hashes[crash_id] = hashlib.sha256(db.with_name(crash_id).read_bytes()).hexdigest()
    return hashes


def add_real_crashes(db):
    folder = db.parent
    program = lab.build("crash.c", folder / "crash", f"{lab.FRAME_POINTERS} -ffile-prefix-map={lab.VICTIMS}=.")
    for number, scenario in enumerate(SCENARIOS):
        core = lab.dump([program, scenario], folder / "cores" / f"core.{number}", env={})
        facts = {"host": "web-3", "time": f"2026-03-0{number + 1}T12:00:00Z", "labels": {"version": "1.0"}}
        core.with_name(f"{core.name}.json").write_text(json.dumps(facts))
    (folder / "cores" / "core.cut").write_bytes(core.read_bytes()[:100])
    lab.run("ingest", folder / "cores", "--db", db, status=1)


def add_imported_crashes(db):
    whole = crash(0, frame("parse", file="parse.c", line=7, inline=True), "main", time="2026-03-01T10:00:00.5Z",
                  time_from="sidecar", host="web-1", cpu=3, labels={"region": "east"}, build_id="0123abcd",
                  registers={"rsp": "0x7ffc0000", "rip": "0x401000"}, problems=["an example problem"],
                  modules=[{"name": "server", "build_id": "0123abcd", "symbols": "dwarf"}],
                  red_zone=[{"offset": -8, "value": "0x401020", "kind": "return-address", "points_at": "parse+0x20"},
                            {"offset": -16}])
    bare = crash(1, frame(None), host="web-2", signal="SIGABRT", message="out of luck", features={})
    load(db, [whole, bare], "--rules", rules(db.parent / "rules", {"tags/ours.rule": "when: symbol = 'parse'\n"}))


def add_the_rest(db):
    folder = db.parent

    def cluster_of(condition):
        return column(db, f"SELECT cluster_id FROM crashes WHERE {condition}")[0]

    samples = [{"host": "web-1", "time": f"2026-03-01T09:5{minute}:00Z", "boot_id": "b",
                "metrics": {"node_pressure_io_waiting_seconds_total": 1.25 * minute, "node_load1": 0.5}}
               for minute in range(5)]
    (folder / "hosts.csv").write_text("host,from,cpus,region\nweb-1,2026-01-01,8,east\nweb-2,2026-01-01,4,west\n")
    (folder / "folded").write_text("main;parse 3\nmain 1\n")
    for words in (["triage", cluster_of("host = 'web-1'"), "resolved", "--note", "a note", "--ticket", "OPS-1"],
                  ["triage", cluster_of("label = 'assertion'"), "ignored", "--note", "only in tests"],
                  ["triage", cluster_of("label = 'stack-overflow'"), "open", "--ticket", "OPS-2"],
                  ["import", "hosts", folder / "hosts.csv"],
                  ["mark", "web-2", "drained", "--time", "2026-02-01", "--note", "fan noise"],
                  ["import", "profile", folder / "folded", "--program", "server"],
                  ["import", "samples", lab.write_lines(folder / "samples.jsonl", samples)], ["hosts"]):
        lab.run(*words, "--db", db)


def freeze(db):
    contents = {"records": exported(db), "views": {view: lab.sql(db, f"SELECT * FROM {view}") for view in FACTS},
                "decisions": lab.sql(db, DECISIONS), "clusters": column(db, "SELECT id FROM clusters"),
                "specimens": specimen_hashes(db)}
    raw = sqlite3.connect(db)
    (version,) = raw.execute("PRAGMA user_version").fetchone()
    raw.close()  # the last connection to close empties the write-ahead log
    (FOLDER / f"format-{version}.db.xz").write_bytes(lzma.compress(db.read_bytes()))
    (FOLDER / f"format-{version}.json.xz").write_bytes(lzma.compress(json.dumps(contents).encode()))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="fixture-") as scratch:
        fixture = Path(scratch) / "fixture.db"
        add_real_crashes(fixture)
        add_imported_crashes(fixture)
        add_the_rest(fixture)
        freeze(fixture)
