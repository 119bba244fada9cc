"""Merging and splitting clusters, and taking either back."""

import contextlib
import random
import sqlite3

import pytest

import lab
from records import crash, frame, id_of, load, rules

OLD, NEW = "aa" * 20, "bb" * 20


def at(day, name, *stack, build=OLD, **fields):
    return crash(name, *stack, time=f"2026-03-{day:02}T10:00:00Z", build_id=build, host="web-1", **fields)


def select(db, query):
    """As another SQLite client does, which costs no process."""
    with contextlib.closing(sqlite3.connect(db)) as connection:
        return connection.execute(query).fetchall()


def column(db, query):
    return [row[0] for row in select(db, query)]


def cluster_of(db, name):
    return column(db, f"SELECT cluster_id FROM crashes WHERE id = '{id_of(name)}'")[0]


def do(db, command, *words, **options):
    """A crash's name, which is a number, stands for its cluster."""
    words = [cluster_of(db, word) if isinstance(word, int) else word for word in words]
    return lab.run(command, *words, "--db", db, **options)


def groups(db):
    """The numbers of the crashes in each cluster, counting from 0 in order of arrival."""
    assert select(db, "SELECT id, crashes FROM clusters ORDER BY id") == select(
        db, "SELECT cluster_id AS id, count(*) AS crashes FROM crashes GROUP BY 1 ORDER BY 1")
    lists = column(db, "SELECT group_concat(number - 1) FROM crashes GROUP BY cluster_id")
    return sorted(sorted(map(int, each.split(","))) for each in lists)


def decision(db, name):
    return select(db, f"SELECT state, note, ticket FROM clusters WHERE id = '{cluster_of(db, name)}'")[0]


def relabel(db, tmp_path, more=None):
    """Changes every signature, as an upgrade does."""
    files = {"labels/renamed.rule": "when: 1\npriority: 1\n", **(more or {})}
    do(db, "reclassify", "--rules", rules(tmp_path / "rules", files))


def test_a_merged_cluster_is_one_everywhere_and_takes_later_crashes(db):
    load(db, [at(1, 0, "a"), at(1, 1, "b"), at(1, 2, "c")])
    target, source = cluster_of(db, 0), cluster_of(db, 1)
    do(db, "merge", 0, 1)
    load(db, [at(2, 3, "b"), at(2, 4, "a")])
    assert groups(db) == [[0, 1, 3, 4], [2]]
    assert lab.sql(db, "SELECT alias, cluster_id FROM cluster_aliases") == [{"alias": source, "cluster_id": target}]
    assert [(row["id"], row["crashes"]) for row in lab.rows("clusters", "--db", db)][0] == (target, 4)
    (shown,) = lab.rows("show", source, "--db", db)
    assert (shown["id"], [(each["id"], each["crashes"]) for each in shown["merged"]]) == (target, [(source, 2)])
    assert load(db, [at(1, 1, "b")])["unchanged"] == 1
    do(db, "undo", target)
    assert groups(db) == [[0, 4], [1, 3], [2]] and (cluster_of(db, 0), cluster_of(db, 1)) == (target, source)


def test_the_factors_of_a_merged_cluster_rest_on_all_its_crashes(db):
    hosts = "".join(f"h{n},2026-03-01,{'a' if n < 20 else 'b'}\n" for n in range(100))
    lab.run("import", "hosts", "-", "--db", db, input="host,from,rack\n" + hosts)
    load(db, [crash(n, "ab"[n % 2], host=f"h{n}", time=f"2026-03-{n + 2:02}") for n in range(20)])

    def factors():
        return [(factor["value"], factor["crashes"]) for row in lab.rows("clusters", "--db", db)
                for factor in row["factors"]]

    assert factors() == [("a", 10), ("a", 10)]
    do(db, "merge", 0, 1)
    assert factors() == [("a", 20)]


def test_a_merge_keeps_the_targets_state_and_every_note_and_undoing_it_hands_each_back(db):
    load(db, [at(1, 0, "a"), at(1, 1, "b"), at(1, 2, "c")])
    do(db, "triage", 0, "ignored", "--note", "first", "--ticket", "OPS-0")
    do(db, "triage", 1, "resolved", "--note", "second", "--ticket", "OPS-1")
    before = [decision(db, name) for name in range(3)]
    do(db, "merge", 0, 1, 2)
    assert decision(db, 2) == ("ignored", "first\nsecond\nOPS-1", "OPS-0")
    do(db, "undo", 0)
    assert [decision(db, name) for name in range(3)] == before
    assert column(db, f"SELECT kind FROM trail WHERE cluster_id = '{cluster_of(db, 2)}' ORDER BY number") == [
        "merge", "undo"]


def test_a_decision_about_the_whole_stays_with_each_part_when_the_merge_is_undone(db):
    load(db, [at(1, 0, "a"), at(1, 1, "b")])
    (merged,) = lab.rows("merge", cluster_of(db, 0), cluster_of(db, 1), "--db", db)
    do(db, "triage", 0, "resolved")
    do(db, "undo", 0, "--change", str(merged["change"]["number"]))
    assert column(db, "SELECT state FROM clusters") == ["resolved", "resolved"]


def test_a_duplicate_in_a_newer_build_regresses_the_resolved_cluster_until_it_is_taken_out(db):
    load(db, [at(1, 0, "a")])
    do(db, "triage", 0, "resolved")
    load(db, [at(5, 1, "b", build=NEW)])
    do(db, "merge", 0, 1)
    assert decision(db, 0)[0] == "regressed"
    do(db, "undo", 0)
    assert (decision(db, 0)[0], decision(db, 1)[0]) == ("resolved", "open")


def test_each_of_a_chain_of_merges_is_undone_by_itself(db):
    load(db, [at(1, 0, "a"), at(1, 1, "b"), at(1, 2, "c")])
    first, last = cluster_of(db, 0), cluster_of(db, 2)
    do(db, "merge", 1, 0)
    do(db, "merge", 2, 1)
    assert groups(db) == [[0, 1, 2]] and cluster_of(db, 0) == last
    do(db, "undo", 0, "--change", "1")
    assert groups(db) == [[0], [1, 2]] and (cluster_of(db, 0), cluster_of(db, 1)) == (first, last)


def test_a_merge_outlasts_new_rules_and_lets_go_of_what_coarser_ones_brought_in(db, tmp_path):
    load(db, [at(1, 0, "a"), at(1, 1, "b"), at(1, 2, "c")])
    target = cluster_of(db, 0)
    do(db, "merge", 0, 1)
    do(db, "triage", 0, "resolved")
    relabel(db, tmp_path)
    load(db, [at(2, 3, "b")])
    assert groups(db) == [[0, 1, 3], [2]] and decision(db, 1)[0] == "resolved"
    assert column(db, f"SELECT signature FROM clusters WHERE id = '{cluster_of(db, 1)}'") == ["renamed: a"]
    relabel(db, tmp_path, {"tags/one.rule": "when: symbol IN ('b', 'c')\nsignature: one bug\n"})
    assert groups(db) == [[0, 1, 2, 3]]
    do(db, "reclassify", "--built-in")
    assert groups(db) == [[0, 1, 3], [2]] and cluster_of(db, 1) == target


def test_a_merge_outlasts_the_crashes_that_it_was_made_of(db, tmp_path):
    load(db, [at(1, 0, "a"), at(1, 1, "b")])
    do(db, "merge", 0, 1)
    do(db, "delete", "--where", "1")
    load(db, [at(2, 2, "b"), at(2, 3, "a")])
    relabel(db, tmp_path)
    assert groups(db) == [[2, 3]]


def test_a_merge_of_real_cores_outlasts_late_symbols(db, tmp_path):
    binary = lab.build("crash.c", tmp_path / "bin" / "crash")
    cores = [lab.dump([binary, kind], tmp_path / f"core.{number}")
             for number, kind in enumerate(("null_deref", "divide_by_zero", "divide_by_zero"))]
    binary.parent.rename(tmp_path / "symbols")
    do(db, "ingest", *cores[:2])
    before = column(db, "SELECT signature FROM clusters")
    do(db, "merge", *column(db, "SELECT id FROM clusters"))
    do(db, "reanalyze", "--symbols", tmp_path / "symbols")
    do(db, "ingest", cores[2], "--symbols", tmp_path / "symbols")
    assert groups(db) == [[0, 1, 2]] and column(db, "SELECT signature FROM clusters")[0] not in before


TOP = ("copy", "append", "add_row")


def test_a_split_takes_the_fewest_frames_that_divide_and_each_part_keeps_the_decision(db, tmp_path):
    load(db, [at(1, 0, *TOP, "log", "a"), at(1, 1, *TOP, "log", "b"), at(1, 2, *TOP, "log", "a")])
    whole = cluster_of(db, 0)
    do(db, "triage", 0, "resolved", "--ticket", "OPS-1")
    assert "divides nothing" in do(db, "split", 0, "--frames", "1", status=1).stderr
    (plan,) = lab.rows("split", whole, "--dry-run", "--db", db)
    assert (plan["functions"], [part["crashes"] for part in plan["parts"]], groups(db)) == (2, [2, 1], [[0, 1, 2]])
    do(db, "split", 0)
    assert groups(db) == [[0, 2], [1]] and decision(db, 1) == decision(db, 0) == ("resolved", None, "OPS-1")
    (shown,) = lab.rows("show", whole, "--db", db)
    assert (shown["split_from"]["id"], shown["duplicates"]) == (whole, [])
    assert [part["id"] for part in shown["other_parts"]] == [cluster_of(db, 1)]
    load(db, [at(2, 3, *TOP, "log", "b"), at(2, 4, *TOP, "log", "c")])
    relabel(db, tmp_path)
    assert groups(db) == [[0, 2], [1, 3], [4]]
    do(db, "reclassify", "--built-in")
    do(db, "undo", 1)
    assert groups(db) == [[0, 1, 2, 3, 4]] and cluster_of(db, 0) == whole


def test_only_the_part_that_came_back_stays_regressed(db):
    load(db, [at(1, 0, *TOP, "a"), at(1, 1, *TOP, "b")])
    do(db, "triage", 0, "resolved")
    load(db, [at(5, 2, *TOP, "b", build=NEW)])
    do(db, "split", 0)
    assert (decision(db, 0)[0], decision(db, 1)[0]) == ("resolved", "regressed")


def test_a_split_holds_when_late_symbols_bring_inlined_frames(db):
    def seen(name, caller, symbols, *inlined):
        modules = [{"name": "server", "build_id": OLD, "symbols": symbols}]
        return at(1, name, *[frame(each, inline=True) for each in inlined], *TOP, caller, modules=modules)

    load(db, [seen(0, "a", "names"), seen(1, "b", "names"), seen(2, "a", "names")])
    do(db, "split", 0)
    load(db, [seen(name, caller, "dwarf", "peek", "check") for name, caller in enumerate("abab")])
    assert groups(db) == [[0, 2], [1, 3]]
    assert all("peek" in signature for signature in column(db, "SELECT signature FROM clusters"))


def test_a_split_of_real_cores_outlasts_late_symbols(db, tmp_path):
    source = """static inline __attribute__((always_inline)) int peek(volatile int *at) { return *at; }
                int copy(void) { return peek(0); }
                int append(void) { return copy(); }
                int add_row(void) { return append(); }
                int save(void) { return add_row(); }
                int restore(void) { return add_row(); }
                int main(int count, char **words) { return count > 1 ? save() : restore(); }"""
    (tmp_path / "symbols").mkdir()
    lab.shell("gcc", "-g", "-xc", "-", "-o", tmp_path / "symbols" / "rows", input=source)
    lab.shell("strip", "-o", tmp_path / "rows", tmp_path / "symbols" / "rows")
    cores = [lab.dump([tmp_path / "rows", *words], tmp_path / f"core.{number}")
             for number, words in enumerate([[], ["save"], ["save"]])]
    for core in cores[:2]:
        do(db, "ingest", core)
    do(db, "split", *column(db, "SELECT id FROM clusters"))
    do(db, "reanalyze", "--symbols", tmp_path / "symbols")
    do(db, "ingest", cores[2], "--symbols", tmp_path / "symbols")
    assert groups(db) == [[0], [1, 2]]
    assert column(db, "SELECT signature FROM clusters ORDER BY crashes") == [
        f"null-deref: peek | copy | append | add_row | {caller}" for caller in ("restore", "save")]


def test_merges_and_splits_outlast_a_change_of_the_built_in_rules(db, tmp_path):
    stacks = [(*TOP, "a"), (*TOP, "b"), ("c",), ("d",)]
    load(db, [at(1, name, *stack) for name, stack in enumerate(stacks)])
    relabel(db, tmp_path)
    do(db, "split", 0)
    do(db, "merge", 2, 3)
    do(db, "triage", 1, "ignored")
    ids = [cluster_of(db, name) for name in range(4)]
    # Without the file, the database is as a version that had the rule built in would have left it.
    with contextlib.closing(sqlite3.connect(db)) as connection, connection:
        connection.execute("DELETE FROM rule_file")
    load(db, [at(2, 4 + name, *stack) for name, stack in enumerate(stacks)])
    assert groups(db) == [[0, 4], [1, 5], [2, 3, 6, 7]]
    assert column(db, "SELECT DISTINCT label FROM clusters") == ["null-deref"]
    assert [lab.rows("show", each, "--db", db)[0]["id"] for each in ids] == [cluster_of(db, name) for name in range(4)]
    assert [decision(db, name)[0] for name in range(3)] == ["open", "ignored", "open"]


def test_parts_can_be_split_again_and_merged_and_a_change_that_others_rest_on_is_refused(db, tmp_path):
    load(db, [at(1, name, *TOP, *callers) for name, callers in enumerate(["ax", "ay", "bx", "cx"])])
    do(db, "split", 0)
    do(db, "split", 0)
    do(db, "merge", 2, 3)
    relabel(db, tmp_path)
    assert groups(db) == [[0], [1], [2, 3]]
    for flags in [], ["--dry-run"]:
        assert "first undo change 3 (Merged" in do(db, "split", 2, *flags, status=1).stderr
    assert "first undo change 3" in do(db, "undo", 2, "--change", "1", status=1).stderr
    for name in (2, 0, 2):
        do(db, "undo", name)
    assert groups(db) == [[0, 1, 2, 3]]
    assert "no change to undo" in do(db, "undo", 0, status=1).stderr


@pytest.mark.parametrize("seed", range(2))
def test_any_merges_and_splits_come_through_new_rules_and_are_undone_in_turn(db, tmp_path, seed):
    chance = random.Random(seed)
    load(db, [at(1, name, chance.choice("pqr"), "s", "t", *chance.choices("abc", k=1), *chance.choices("xy", k=1))
              for name in range(24)])
    made = []
    for _ in range(6):
        before, (one, other) = groups(db), chance.sample(range(24), 2)
        do(db, *chance.choice([("split", one), ("merge", one, other)]), status=None)
        if groups(db) != before:
            made.append((one, before, column(db, "SELECT max(number) FROM trail")[0]))
    after = groups(db)
    relabel(db, tmp_path)
    assert groups(db) == after and len(made) > 2
    for name, before, change in reversed(made):
        do(db, "undo", name, "--change", str(change))
        assert groups(db) == before


def test_likely_duplicates_are_named_with_the_reason_and_mere_neighbours_are_not(db):
    callers = ("handle", "serve", "run")
    load(db, [at(1, 0, "parse", *callers), at(9, 1, "parse", *callers),
              at(9, 2, "parse_request", *callers, build=NEW), at(20, 3, "parse_request", *callers, build=NEW),
              at(2, 4, "parse", *callers, fault_address="0x7000000", features={"access": "read"}),
              at(3, 5, "peek", "parse", *callers),
              at(4, 6, "neighbour", *callers), at(10, 7, "later", *callers, build=NEW, fault_address="0x40"),
              at(5, 8, "parse", "import", "batch", "cron"), at(6, 9, "parse", *callers, features={"stack_slip": 8})])
    found = {each["id"]: each for each in lab.rows("show", cluster_of(db, 0), "--db", db)[0]["duplicates"]}
    assert {id: each["kind"] for id, each in found.items()} == {
        cluster_of(db, 2): "renamed", cluster_of(db, 4): "same-function", cluster_of(db, 5): "similar-stack"}
    assert found[cluster_of(db, 2)]["reason"].startswith("parse may have been renamed parse_request")
    assert "Likely duplicates" in do(db, "show", 2).stdout and len(groups(db)) == 8
