"""Which release a crash is of, what that means for a resolved cluster, and two releases compared."""

import contextlib
import sqlite3
import subprocess
from datetime import datetime, timedelta

import pytest

import lab
from freeze_database import thaw
from records import column, crash, frame, load

OLD, NEW = "aa" * 20, "bb" * 20


def of(release, name, *stack, hour=0, **fields):
    time = (datetime(2026, 3, 1) + timedelta(hours=hour)).strftime("%Y-%m-%dT%H:%M:%SZ")
    return crash(name, *stack, time=time, labels={"release": release} if release else {}, **fields)


def triage(db, *words):
    return lab.rows("triage", column(db, "SELECT cluster_id FROM crashes WHERE number = 1")[0], *words, "--db", db)[0]


def test_a_release_comes_from_a_label_or_else_from_the_programs_package_note(db):
    packaged = {"build_id": OLD, "modules": [{"name": "libz.so.1.2", "build_id": NEW, "version": "1.2"},
                                             {"name": "server", "build_id": OLD, "version": "3.0-1"}]}
    load(db, [crash(0, labels={"release": "1.0", "version": "2.0"}, **packaged),
              crash(1, labels={"version": "2.0"}, **packaged), crash(2, **packaged), crash(3)])
    assert column(db, "SELECT release FROM crashes ORDER BY number") == ["1.0", "2.0", "3.0-1", None]
    assert lab.sql(db, "SELECT first_release, last_release FROM clusters") == [
        {"first_release": "1.0", "last_release": "3.0-1"}]
    assert [row["crashes"] for row in lab.rows("clusters", "--release", "2.0", "--db", db)] == [1]
    assert {row["release"]: row["crashes"] for row in lab.rows("clusters", "--by", "release", "--db", db)} == {
        "1.0": 1, "2.0": 1, "3.0-1": 1, None: 1}


def test_a_real_package_note_gives_the_release(db, tmp_path):
    binary = tmp_path / "crash"
    note = '--package-metadata={"type":"deb","name":"crash","version":"1:2.4-3"}'
    if subprocess.run(["gcc", "-O1", "-Xlinker", note, "-x", "c", "-", "-o", binary], text=True,
                      input="int main(void) { return *(volatile int *)8; }").returncode:
        lab.missing("a linker with --package-metadata")
    lab.run("ingest", lab.dump([binary], tmp_path / "core"), "--db", db)
    assert column(db, "SELECT release FROM crashes") == ["1:2.4-3"]


def test_versions_are_in_their_own_order_and_other_names_in_order_of_time(db):
    order = ["f00dfacade", "0abc123def", "v1.9", "1.10~beta", "1.10-rc2", "1.10-rc10", "leaf-1.10", "1.10-3", "1.10.1",
             "2", "1:0.5"]
    load(db, [of(name, name, hour=hour if hour < 2 else 100 - hour) for hour, name in enumerate(order)])
    rows = lab.rows("releases", "--db", db)
    assert [row["release"] for row in rows] == order[::-1]
    assert [row["new_clusters"] for row in rows] == [0] * 10 + [1]


@pytest.mark.parametrize("fixed, harmless, harmful", [
    ("1.10", ["1.9.7", "1.10-rc1", None], "1.10"), ("1.10", ["1.9.7"], "2.0"), ("cafe123", ["beef456"], "cafe123")])
def test_resolved_in_a_release_regresses_only_in_that_one_or_later(db, fixed, harmless, harmful):
    load(db, [of("1.9", 0, build_id=OLD)])
    assert triage(db, "resolved", "--release", fixed)["resolved_in"] == fixed
    load(db, [of(release, f"still {release}", hour=5, build_id=NEW) for release in harmless])
    assert triage(db)["state"] == "resolved"
    load(db, [of(harmful, "back", hour=9, build_id=OLD)])
    assert triage(db)["state_reason"] == f"It was resolved in release {fixed}, and came back in {harmful}."
    assert triage(db, "open")["resolved_in"] is None


def test_a_release_goes_only_with_resolving(db):
    load(db, [crash(0)])
    assert "only with the state" in lab.run("triage", "abc", "ignored", "--release", "1", "--db", db, status=2).stderr


def test_a_newer_build_of_the_library_that_holds_the_symbol_regresses_a_cluster(db):
    def loaded(name, hour, codec, other="11", symbol="decode"):
        modules = [{"name": module, "build_id": build * 20} for module, build in
                   (("server", "aa"), ("libcodec.so", codec), ("libother.so", other))]
        return of(None, name, frame(symbol, "libcodec.so"), "serve", hour=hour, build_id=OLD, modules=modules)

    load(db, [loaded(0, 10, "c1"), loaded("another bug, in an older library", 1, "c0", symbol="encode")])
    triage(db, "resolved")
    load(db, [loaded("the same", 11, "c1"), loaded("older", 12, "c0"), loaded("another library", 13, "c1", "22")])
    assert triage(db)["state"] == "resolved"
    load(db, [loaded("newer", 14, "c2")])
    assert triage(db)["state_reason"].endswith("came back in a newer build of libcodec.so (c2c2c2c2c2c2).")
    triage(db, "resolved")
    load(db, [loaded("newer again", 15, "c2")])
    assert triage(db)["state"] == "resolved"


def test_a_real_library_that_is_rebuilt_with_its_bug_regresses_under_the_same_program(db, tmp_path):
    def build(output, source, *flags):
        lab.shell("gcc", "-g", "-Wl,--build-id", "-x", "c", "-", "-o", tmp_path / output, *flags, input=source)

    def crash_with(version, day):
        build("libcodec.so", f"int version = {version}; int decode(int *at) {{ return *at; }}", "-shared", "-fPIC")
        if not (tmp_path / "program").exists():
            build("program", "int decode(int *); int main(void) { return decode(0); }", f"-L{tmp_path}", "-lcodec",
                  f"-Wl,-rpath,{tmp_path}")
        lab.run("ingest", lab.dump([tmp_path / "program"], tmp_path / f"core.{day}"), "--time", f"2026-03-0{day}",
                "--db", db)
        return triage(db)

    crash_with(1, 1)
    triage(db, "resolved")
    assert crash_with(1, 2)["state"] == "resolved"
    assert "a newer build of libcodec.so" in crash_with(2, 3)["state_reason"]


def test_crashes_from_before_there_were_releases_get_theirs_and_decisions_their_trail(db):
    thaw(1, db)
    with contextlib.closing(sqlite3.connect(db)) as old, old:
        old.execute("""INSERT INTO part VALUES (1000000, 0, '{"version":"1.10"}'), (1000001, 0, '{"release":"1.9"}')""")
        old.execute("UPDATE crash SET labels = 1000000 + number % 2")
    assert [row["release"] for row in lab.rows("releases", "--db", db)] == ["1.10", "1.9"]
    assert column(db, "SELECT count(*) FROM crashes WHERE release IS NULL") == [0]
    assert {"Resolved", "Ignored"} <= set(column(db, "SELECT summary FROM trail"))


def fleet(plan):
    """{(release, function): hours at which it crashes}, on hosts that take turns."""
    return [of(release, (release, function, hour), function, hour=hour, host=f"{release}-{number % 9}")
            for (release, function), hours in plan.items() for number, hour in enumerate(hours)]


def compared(db):
    (result,) = lab.rows("releases", "1.0", "1.1", "--db", db)
    return result, {row["signature"].split()[-1]: row["change"] for row in result["clusters"]}


def test_a_canary_is_judged_by_the_inventorys_exposure(db, tmp_path):
    load(db, fleet({("1.0", "steady"): range(0, 1001, 10), ("1.1", "steady"): range(0, 1001, 100),
                    ("1.0", "worse"): range(0, 1000, 50), ("1.1", "worse"): range(0, 1000, 50),
                    ("1.0", "fixed"): range(0, 1000, 20), ("1.0", "rare"): [5], ("1.1", "fresh"): [7]}))
    hosts = [{"host": f"{release}-{number}", "labels": {"release": release}}
             for release, count in (("1.0", 90), ("1.1", 9)) for number in range(count)]
    lab.run("import", "hosts", lab.write_lines(tmp_path / "hosts.jsonl", hosts), "--db", db)
    result, changes = compared(db)
    assert changes == {"fresh": "new", "worse": "more", "steady": "same", "fixed": "gone", "rare": "not seen"}
    assert (result["basis"], result["old"]["exposure"], result["new"]["exposure"]) == ("inventory", 90000, 9000)
    worse = result["clusters"][1]
    assert worse["ratio"] == pytest.approx(10) and worse["interval"][0] < 10 < worse["interval"][1]
    assert worse["new_rate"] == pytest.approx(20 / 9, rel=1e-4)


def test_without_an_inventory_each_release_gets_the_time_in_which_it_ran(db):
    load(db, fleet({("1.0", "steady"): range(0, 800, 10), ("1.1", "steady"): range(800, 1001, 10),
                    ("1.0", "worse"): range(0, 800, 80), ("1.1", "worse"): range(800, 1000, 5)})
         + [of("7.0", "another program's", hour=5000, program="other")])
    result, changes = compared(db)
    assert changes == {"worse": "more", "steady": "same"} and (result["basis"], result["unit"]) == ("estimate", "hour")
    assert (result["old"]["exposure"], result["new"]["exposure"]) == pytest.approx((800, 200), rel=0.03)
    assert "no crash is of the release '9'" in lab.run("releases", "1.0", "9", "--db", db, status=1).stderr


def test_a_quiet_time_counts_for_the_release_before_it_until_another_crashes(db):
    load(db, fleet({("0.9", "steady"): range(0, 200, 10), ("1.0", "steady"): range(200, 500, 10),
                    ("1.1", "steady"): range(500, 600, 10), ("1.2", "steady"): range(700, 1001, 10)}))
    result, _ = compared(db)
    assert (result["old"]["exposure"], result["new"]["exposure"]) == pytest.approx((300, 200), rel=0.03)
