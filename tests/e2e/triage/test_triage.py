"""Decisions about clusters, and what becomes of them."""

import pytest

import lab
from records import column, crash, frame, id_of, load, rules

OLD, NEW, OLDEST = "aa" * 20, "bb" * 20, "cc" * 20


def at(day, name, *stack, build=OLD):
    return crash(name, *stack, time=f"2026-03-{day:02}T10:00:00Z", build_id=build, host="web-1")


def cluster_of(db, name):
    return column(db, f"SELECT cluster_id FROM crashes WHERE id = '{id_of(name)}'")[0]


def triage(db, name, *words):
    """Of the cluster that holds the crash of that name."""
    return lab.rows("triage", cluster_of(db, name), *words, "--db", db)[0]


def gather(db, folder, *symbols):
    """Gives the crashes in these functions one signature."""
    rule = f"when: symbol IN {(*symbols, '')}\nsignature: one bug\n"
    lab.run("reclassify", "--rules", rules(folder, {"tags/one.rule": rule}), "--db", db)


def test_state_note_and_ticket_are_set_apart_and_shown_in_sql(db):
    load(db, [at(1, 0)])
    assert triage(db, 0)["state"] == "open"
    triage(db, 0, "--note", "two\nlines")
    triage(db, 0, "ignored", "--ticket", "https://bugs.example.org/1")
    assert lab.sql(db, "SELECT state, note, ticket FROM clusters") == [
        {"state": "ignored", "note": "two\nlines", "ticket": "https://bugs.example.org/1"}]
    cleared = triage(db, 0, "--note", "")
    assert (cleared["state"], cleared["note"], cleared["ticket"]) == ("ignored", None, "https://bugs.example.org/1")


@pytest.mark.parametrize("words, status, cause", [
    (["fixed"], 2, "open, resolved or ignored"), (["regressed"], 2, "'regressed' is not"),
    (["resolved", "--ticket", "javascript:alert(1)"], 2, "http(s) URL"), (["--note", "x" * 5000], 2, "4096 bytes"),
    (["--note", "\udcff"], 2, "not UTF-8")])
def test_a_bad_decision_is_refused_and_changes_nothing(db, words, status, cause):
    load(db, [at(1, 0)])
    assert cause in lab.run("triage", cluster_of(db, 0), *words, "--db", db, status=status).stderr
    assert column(db, "SELECT count(*) FROM decision") == [0]
    assert "no cluster has the id" in lab.run("triage", "zzz", "open", "--db", db, status=1).stderr


def test_only_a_build_first_seen_later_regresses_a_resolved_cluster(db):
    load(db, [at(5, 0)])
    triage(db, 0, "resolved")
    load(db, [at(9, "not yet upgraded"), at(2, "back-filled", build=OLDEST), at(9, "unknown", build=None),
              at(8, "another bug", "other", build=NEW)])
    assert triage(db, 0)["state"] == "resolved"
    load(db, [at(10, "again", build=NEW)])
    regressed = triage(db, 0)
    assert (regressed["state"], regressed["regressed_by"]) == ("regressed", id_of("again"))
    assert NEW[:12] in regressed["state_reason"]

    assert triage(db, 0, "resolved")["regressed_by"] is None
    load(db, [at(11, "the same build", build=NEW)])
    assert triage(db, 0)["state"] == "resolved"


def test_an_ignored_cluster_stays_ignored_in_a_newer_build(db):
    load(db, [at(5, 0)])
    triage(db, 0, "ignored")
    load(db, [at(6, 1, build=NEW)])
    assert triage(db, 0)["state"] == "ignored"


def test_a_decision_follows_its_crashes_there_and_back(db, tmp_path):
    load(db, [at(1, 0), at(2, 1)])
    old = triage(db, 0, "resolved", "--note", "ours", "--ticket", "OPS-1")
    gather(db, tmp_path, "parse")
    moved = triage(db, 0)
    assert moved["cluster_id"] != old["cluster_id"] and moved | {"cluster_id": old["cluster_id"]} == old
    assert lab.rows("triage", old["cluster_id"], "ignored", "--db", db)[0]["cluster_id"] == moved["cluster_id"]
    lab.run("reclassify", "--built-in", "--db", db)
    assert (triage(db, 0)["cluster_id"], triage(db, 0)["state"]) == (old["cluster_id"], "ignored")


def test_both_halves_of_a_split_keep_the_decision(db, tmp_path):
    load(db, [at(1, 0, "a"), at(1, 1, "b")])
    gather(db, tmp_path, "a", "b")
    triage(db, 0, "ignored")
    lab.run("reclassify", "--built-in", "--db", db)
    assert column(db, "SELECT state FROM clusters") == ["ignored", "ignored"]


@pytest.mark.parametrize("first, second, merged", [
    ("resolved", "resolved", "resolved"), ("resolved", "ignored", "open"), ("ignored", None, "open"),
    (None, "ignored", "open")])
def test_a_merge_of_different_states_reopens_whichever_crash_moves_first(db, tmp_path, first, second, merged):
    load(db, [at(1, 0, "a"), at(1, 1, "b"), at(2, 2, "a"), at(2, 3, "b")])
    for name, state in enumerate((first, second)):
        if state:
            triage(db, name, state, "--note", f"note {name}", "--ticket", f"OPS-{name}")
    gather(db, tmp_path, "a", "b")
    after = triage(db, 0)
    assert (after["state"], after["state_reason"] is not None) == (merged, merged == "open")
    kept = f"{after['note']} {after['ticket']}"
    for name, state in enumerate((first, second)):
        assert (kept.count(f"note {name}"), kept.count(f"OPS-{name}")) == ((1, 1) if state else (0, 0))


@pytest.mark.parametrize("state, build, then", [
    ("ignored", NEW, "ignored"), ("resolved", OLD, "resolved"), ("resolved", NEW, "regressed")])
def test_a_later_crash_that_gets_its_names_late_counts_as_if_it_had_them(db, state, build, then):
    load(db, [at(1, 0, "parse")])
    triage(db, 0, state)
    load(db, [at(2, 1, frame(None), build=build)])
    assert cluster_of(db, 1) != cluster_of(db, 0)
    load(db, [at(2, 1, "parse", build=build)])
    assert lab.sql(db, "SELECT state, crashes FROM clusters") == [{"state": then, "crashes": 2}]


def test_decisions_and_marks_survive_late_symbols_for_real_cores(db, tmp_path):
    binary = lab.build("crash.c", tmp_path / "bin" / "crash")
    core = lab.dump([binary, "null_deref"], tmp_path / "core")
    binary.parent.rename(tmp_path / "symbols")
    lab.run("ingest", core, "--host", "web-1", "--db", db)
    (before,) = lab.sql(db, "SELECT id, signature FROM clusters")
    lab.run("triage", before["id"], "resolved", "--ticket", "OPS-7", "--db", db)
    lab.run("mark", "web-1", "repaired", "--db", db)
    lab.run("reanalyze", "--symbols", tmp_path / "symbols", "--db", db)
    (after,) = lab.sql(db, "SELECT signature, state, ticket FROM clusters")
    assert after["signature"] != before["signature"] and (after["state"], after["ticket"]) == ("resolved", "OPS-7")
    assert column(db, "SELECT mark FROM hosts") == ["repaired"]
