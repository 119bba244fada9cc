"""The dated trail of a cluster and of a host, and undoing its last change."""

import json

import lab
from records import ago, column, crash, load, rules


def trail(db):
    return [tuple(row.values()) for row in lab.sql(db, "SELECT author, summary, undone FROM trail ORDER BY number")]


def test_each_change_is_kept_with_its_author_and_undone_in_turn(db):
    load(db, [crash(0, time=ago(days=3), build_id="aa" * 20)])
    (cluster,) = column(db, "SELECT id FROM clusters")
    lab.run("triage", cluster, "--note", "first", "--db", db, env={"USER": "ana"})
    lab.run("triage", cluster, "resolved", "--note", "second", "--ticket", "OPS-1", "--author", "Ben", "--db", db)
    lab.run("triage", cluster, "resolved", "--note", "second", "--db", db)
    assert trail(db) == [("ana", "Wrote the note", 0), ("Ben", "Resolved; wrote the note; set the ticket", 0)]
    assert [json.loads(facts)["note"] for facts in column(db, "SELECT facts FROM trail")] == ["first", "second"]
    assert "only the last change" in lab.run("undo", cluster, "--change", "1", "--db", db, status=1).stderr
    for note in ("first", None):
        lab.run("undo", cluster, "--author", "Cy", "--db", db)
        assert lab.sql(db, "SELECT state, note, ticket FROM clusters") == [
            {"state": "open", "note": note, "ticket": None}]
    assert [undone for _, _, undone in trail(db)] == [1, 1, 0, 0]
    assert "Wrote the note (undone): first" in lab.run("show", cluster, "--db", db).stdout


def test_a_regression_is_in_the_trail_and_comes_back_when_resolving_it_is_undone(db, tmp_path):
    load(db, [crash(0, time=ago(days=3), build_id="aa" * 20)])
    (cluster,) = column(db, "SELECT id FROM clusters")
    lab.run("triage", cluster, "resolved", "--db", db)
    load(db, [crash(1, time=ago(days=2), build_id="bb" * 20, labels={"release": "2.0"})])
    (regressed,) = lab.rows("triage", cluster, "--db", db)
    lab.run("triage", cluster, "resolved", "--db", db)
    lab.run("reclassify", "--rules", rules(tmp_path, {"tags/one.rule": "when: 1\nsignature: one bug\n"}), "--db", db)
    lab.run("undo", cluster, "--db", db)
    assert lab.rows("triage", cluster, "--db", db)[0] | {"cluster_id": cluster} == regressed
    assert [summary for _, summary, _ in trail(db)] == [
        "Resolved", "Regressed in release 2.0", "Resolved", "Undid: Resolved"]


def test_clearing_a_hosts_marks_can_be_undone(db):
    load(db, [crash(0, host="web-1")])
    lab.run("mark", "web-1", "repaired", "--note", "DIMM B2", "--time", "2026-03-02", "--author", "Ana", "--db", db)
    marks = lab.sql(db, "SELECT * FROM marks")
    lab.run("mark", "web-1", "none", "--author", "Ben", "--db", db)
    lab.run("undo", "web-1", "--author", "Ana", "--db", db)
    assert lab.sql(db, "SELECT * FROM marks") == marks
    assert [(entry["author"], entry["summary"]) for entry in lab.rows("show", "web-1", "--db", db)[0]["trail"]] == [
        ("Ana", "Undid: Cleared its marks"), ("Ben", "Cleared its marks"), ("Ana", "Marked repaired")]
