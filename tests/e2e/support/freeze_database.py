"""Writes the fixture of this build's schema into schema/databases/. Run it for each new schema, before its release."""

import contextlib
import json
import sqlite3
import tempfile
from pathlib import Path

import lab
from records import column, crash, exported, frame, load, rules

# The views of what users store. The others are derived.
FACTS = ["clusters", "inventory", "marks", "profiles", "samples", "specimens", "failures", "sources"]


def fill(db):
    folder = db.parent
    whole = crash(0, frame("parse", file="parse.c", line=7, inline=True), "main", time="2026-03-01T10:00:00.5Z",
                  time_from="sidecar", host="web-1", cpu=3, labels={"region": "east"}, build_id="0123abcd",
                  registers={"rsp": "0x7ffc0000", "rip": "0x401000"}, problems=["an example problem"],
                  modules=[{"name": "server", "build_id": "0123abcd", "symbols": "dwarf"}],
                  red_zone=[{"offset": -8, "value": "0x401020", "kind": "return-address", "points_at": "parse+0x20"},
                            {"offset": -16}])
    bare = crash(1, frame(None), host="web-2", signal="SIGABRT", message="out of luck", features={})
    load(db, [whole, bare], "--rules", rules(folder / "rules", {"tags/ours.rule": "when: symbol = 'parse'\n"}))
    (cluster,) = column(db, "SELECT cluster_id FROM crashes WHERE host = 'web-1'")
    samples = [{"host": "web-1", "time": f"2026-03-01T09:5{minute}:00Z", "boot_id": "b",
                "metrics": {"node_pressure_io_waiting_seconds_total": 1.25 * minute, "node_load1": 0.5}}
               for minute in range(5)]
    (folder / "hosts.csv").write_text("host,from,cpus,region\nweb-1,2026-01-01,8,east\nweb-2,2026-01-01,4,west\n")
    (folder / "folded").write_text("main;parse 3\nmain 1\n")
    for words in (["triage", cluster, "resolved", "--note", "a note", "--ticket", "OPS-1"],
                  ["import", "hosts", folder / "hosts.csv"], ["mark", "web-2", "drained", "--at", "2026-02-01"],
                  ["import", "profile", folder / "folded", "--program", "server"],
                  ["import", "samples", lab.write_lines(folder / "samples.jsonl", samples)]):
        lab.run(*words, "--db", db)
    with contextlib.closing(sqlite3.connect(db)) as raw, raw:
        # A real specimen, source or failure would bring the paths of whoever runs this.
        raw.execute("INSERT INTO specimen VALUES (1, 1, '0123abcd', x'28b52ffd2000010000')")
        raw.execute("INSERT INTO failure VALUES ('', 's3://cores/', 'cannot list it', 1, 1772359200000000)")
        raw.execute("INSERT INTO source (name, last_poll, problem) VALUES ('s3://cores/', 1772359200000000, 'denied')")


def freeze(db):
    with contextlib.closing(sqlite3.connect(db)) as raw:
        (application, version), = raw.execute("SELECT * FROM pragma_application_id, pragma_user_version")
        statements = [f"PRAGMA application_id = {application};", f"PRAGMA user_version = {version};", *raw.iterdump()]
    dump = lab.ROOT / "tests" / "e2e" / "schema" / "databases" / f"schema-{version}.sql"
    dump.write_text("\n".join([f"-- Schema {version}, as freeze_database.py dumped it.", *statements, ""]))
    contents = {"records": exported(db), "views": {view: lab.sql(db, f"SELECT * FROM {view}") for view in FACTS}}
    dump.with_suffix(".json").write_text(json.dumps(contents) + "\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        fill(Path(scratch) / "fixture.db")
        freeze(Path(scratch) / "fixture.db")
