import json
import sqlite3
import subprocess
import time

import pytest

import lab
from records import column, crash, exported, frame, id_of, load, rules

CONFIG_RULE = "priority: 1\nwhen: stack LIKE '%|parse|%'\nsummary: Bad configuration.\n"


def signatures(db, records, *options):
    load(db, records, *options)
    return [record["signature"] for record in exported(db)]


def test_a_signature_is_the_label_and_three_meaningful_functions(db):
    libc = frame(None, "libc.so.6", "0x8aeec")
    cases = {
        "a | b | c": crash(0, "a", "b", "c", "d"),
        "a | b": crash(1, libc, "raise", "abort", "google::LogMessageFatal::~LogMessageFatal", "a", libc, "b",
                       "_start"),
        "even | odd | main": crash(2, "even", "even", "odd", "even", "odd", "main"),
        "a | main": crash(3, "a", frame("stale", trust="scan"), "main"),
        "server+0x12 | libx.so+0x34": crash(4, frame(None, offset="0x12"), frame(None, "libx.so", "0x34")),
        "caller": crash(5, frame(None, None, "0x7f0012345678"), "caller"),
        "gone | a | b": crash(6, "a", "b", "c", returned_from="gone"),
        "server+0x40 | a": crash(7, "a", returned_from="server+0x40"),
        "b": crash(8, "b", returned_from="libc.so.6+0x40"),
        "somewhere in server": crash(9, frames=[]),
    }
    assert signatures(db, cases.values()) == [f"null-deref: {site}" for site in cases]
    assert column(db, "SELECT symbol FROM crashes ORDER BY number") == [
        "a", "a", "even", "a", "server+0x12", "caller", "gone", "server+0x40", "b", None]


def test_a_runaway_recursion_is_one_cluster_wherever_the_stack_ran_out(db):
    cycle = ["visit", "walk", "descend"] * 10
    stacks = [cycle, cycle[1:], cycle[2:], ["memset", "format", *cycle]]
    records = [crash(n, *stack, features={"stack_exhausted": True}) for n, stack in enumerate(stacks)]
    assert set(signatures(db, records)) == {"stack-overflow: descend | visit | walk"}


def test_a_folder_adds_labels_and_tags_and_overrides_built_in_ones(db, tmp_path):
    folder = rules(tmp_path / "rules", {
        "labels/bad-config.rule": CONFIG_RULE,
        "labels/null-deref.rule": "priority: 90\nwhen: 0\n",
        "tags/canary.rule": "when: label = 'bad-config' -- a comment\n"
                            "  AND json_extract(labels, '$.ring') = 'canary'\n",
        "tags/unknown.rule": "when: cpu > 3\n",
        "ours.list": "# our own plumbing\nlog::*\n",
        "README.md": "not a rule",
    })
    load(db, [crash(0, "log::die", "parse", labels={"ring": "canary"}), crash(1, "other")], "--rules", folder)
    first, second = exported(db)
    assert (first["label"], first["tags"], first["signature"]) == ("bad-config", ["canary"], "bad-config: parse")
    assert (second["label"], second["tags"]) == ("bad-access", [])


def test_the_skip_list_can_be_replaced(db, tmp_path):
    folder = rules(tmp_path / "rules", {"skip.list": "module:serv*\n"})
    assert signatures(db, [crash(0, "abort", frame(None), "main")], "--rules", folder) == ["null-deref: abort | main"]


def test_the_tag_with_the_lowest_priority_fixes_the_signature(db, tmp_path):
    folder = rules(tmp_path / "rules", {
        "tags/a.rule": "priority: 9\nwhen: symbol IN ('x', 'y')\nsignature: BUG-9\n",
        "tags/b.rule": "priority: 2\nwhen: symbol = 'x'\nsignature: BUG-2\n"})
    records = [crash(name, name) for name in "xyz"]
    assert signatures(db, records, "--rules", folder) == ["BUG-2", "BUG-9", "null-deref: z"]


def test_conditions_see_values_as_the_record_spells_them(db, tmp_path):
    condition = ("time = '2026-03-01T10:00:00Z' AND fault_address = '0x8' AND near_null = 1 AND cpu = 3 AND "
                 "stack = '|a||' AND stack_modules = '|server|libx.so|' AND module_names = '|m|n|' AND host IS NULL")
    folder = rules(tmp_path / "rules", {"tags/all.rule": f"when: {condition}\n"})
    load(db, [crash(0, "a", frame(None, "libx.so"), time="2026-03-01 11:00+01:00", cpu=3,
                    modules=[{"name": "m"}, {"name": "n"}])], "--rules", folder)
    assert column(db, "SELECT tag FROM tags") == ["all"]


@pytest.mark.parametrize("text", [
    b"\xef\xbb\xbf" + CONFIG_RULE.replace("\n", "\r\n").encode(),
    CONFIG_RULE.replace("\n", "\r"),
    CONFIG_RULE.replace("\n", "\r\n").encode("utf-16"),
    "\n# ours\nPriority : 1  \n\nWHEN:\n\tstack\n# between\n  LIKE '%|parse|%'",
])
def test_a_rule_file_is_read_as_editors_save_it(db, tmp_path, text):
    load(db, [crash(0)], "--rules", rules(tmp_path / "rules", {"labels/bad-config.RULE": text}))
    assert column(db, "SELECT label FROM crashes") == ["bad-config"]


ENDLESS = "(SELECT count(*) FROM " + ", ".join(["json_each('[1,2,3,4,5,6,7,8,9]')"] * 12) + ")"
BROKEN = [
    ("priority: 1\nwhen: sginal = 'SIGSEGV'\n", 2, "no such column: sginal"),
    ('priority: 1\nwhen: "sginal" IS NOT NULL\n', 2, "sginal"),
    ("priority: 1\n\nwhen: signal =\n", 3, "incomplete"),
    ("priority: high\nwhen: 1\n", 1, "whole number"),
    ("priority: 1\n", 1, "needs 'when"),
    ("when: 1\n", 1, "needs 'priority"),
    ("priority: 1\nwhen: 1\nwhen: 0\n", 3, "already given on line 2"),
    ("priority: 1\nwhen: 1\nAND 2\n", 3, "indent"),
    ("priority: 1\nwhen: 1\ncolour: red\n", 3, "unknown key 'colour'"),
    ("priority: 1\nwhen: 1\nsee-also: nothing\n", 3, "no rule is named 'nothing'"),
    ("priority: 1\nwhen: label = 'abort'\n", 2, "only a tag"),
    ("priority: 1\nwhen: 0) THEN 'x' WHEN (1\n", 2, "syntax error"),
    ("priority: 1\nwhen: 1; DROP TABLE record\n", 2, "one SQL expression"),
    ("priority: 1\nwhen: 1 /* open\n", 2, "one SQL expression"),
    ("priority: 1\nwhen: cpu = ?1\n", 2, "parameters"),
    ("priority: 1\nwhen: random() > 0\n", 2, "record alone"),
    ("priority: 1\nwhen: (SELECT name FROM sqlite_master)\n", 2, "only the record"),
    ("priority: 1\nwhen: (SELECT max(cpu) FROM record)\n", 2, "no such table"),
    ("priority: 1\nwhen: (WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT 1 FROM n) SELECT max(1) FROM n)\n", 2,
     "recursive"),
    (f"priority: 1\nwhen: {ENDLESS}\n", 2, "million steps"),
    (b"priority: 1\nwhen: 1\nsummary: caf\xe9\n", 3, "UTF-8"),
]


def test_a_broken_rule_is_refused_by_name_and_line_and_changes_nothing(db, tmp_path):
    load(db, [crash(0)])
    before = db.read_bytes()
    for text, line, cause in BROKEN:
        folder = rules(tmp_path / "rules", {"labels/broken.rule": text, "labels/good.rule": "priority: 2\nwhen: 1\n"})
        message = lab.run("reclassify", "--rules", folder, "--db", db, status=1).stderr
        assert f"{folder}/labels/broken.rule:{line}: " in message and cause in message, text
    assert db.read_bytes() == before


def test_a_rule_that_fails_on_one_crash_is_named_and_changes_nothing(db, tmp_path):
    load(db, [crash(0), crash(1, message="not json")])
    before = exported(db)
    folder = rules(tmp_path / "rules",
                   {"labels/a.rule": CONFIG_RULE, "tags/j.rule": "when: json_extract(message, '$.x')"})
    message = lab.run("reclassify", "--rules", folder, "--db", db, status=1).stderr
    assert f"crash {id_of(1)}: {folder}/tags/j.rule:1: when: malformed JSON" in message
    assert exported(db) == before


@pytest.mark.parametrize("files, cause", [
    ({"mine.rule": CONFIG_RULE}, "move it into labels/ or tags/"),
    ({"tags/abort.rule": "when: 1"}, "same name"),
    ({"tags/it's.rule": "when: 1"}, "a rule's name"),
    ({"skip.list": "x\n" * 200_000}, "limit"),
])
def test_a_wrong_folder_is_refused(db, tmp_path, files, cause):
    done = lab.run("import", "crashes", "/dev/null", "--rules", rules(tmp_path / "rules", files), "--db", db, status=1)
    assert cause in done.stderr


def test_the_database_remembers_its_rules_and_never_mixes_two_sets(db, tmp_path):
    labels = "SELECT DISTINCT label FROM crashes"
    load(db, [crash(0)])
    folder = rules(tmp_path / "rules", {"labels/bad-config.rule": CONFIG_RULE})
    load(db, [crash(1)], "--rules", folder)
    assert column(db, labels) == ["bad-config"]
    (folder / "labels/bad-config.rule").unlink()
    load(db, [crash(2)])
    assert lab.rows("reclassify", "--db", db) == [{"crashes": 3, "changed": 0}]
    assert column(db, labels) == ["bad-config"]
    assert lab.rows("reclassify", "--built-in", "--db", db) == [{"crashes": 3, "changed": 3}]
    assert column(db, labels) == ["null-deref"]


def test_crashes_that_other_built_in_rules_classified_are_classified_again(db):
    load(db, [crash(0)])
    with sqlite3.connect(db) as older:
        older.executescript("UPDATE state SET rules = 'other'; UPDATE name SET text = 'segv' WHERE text = 'null-deref'")
    older.close()
    done = lab.run("import", "crashes", "-", "--db", db, input=json.dumps(crash(1)))
    assert "1 of 1 changed" in done.stderr
    assert column(db, "SELECT DISTINCT label FROM crashes") == ["null-deref"]


def test_a_running_import_follows_a_change_of_rules(db, tmp_path):
    load(db, [])
    with subprocess.Popen(lab.command("import", "crashes", "-", "--db", db), stdin=subprocess.PIPE, text=True,
                          env=lab.environment()) as running:
        print(json.dumps(crash(0)), file=running.stdin, flush=True)
        while not exported(db) and running.poll() is None:
            time.sleep(0.05)
        lab.run("reclassify", "--rules", rules(tmp_path / "rules", {"labels/bad-config.rule": CONFIG_RULE}), "--db", db)
        print(json.dumps(crash(1)), file=running.stdin)
    assert running.returncode == 0
    assert column(db, "SELECT label FROM crashes") == ["bad-config"] * 2


def test_a_cluster_keeps_its_id_as_an_alias_and_gets_it_back(db, tmp_path):
    load(db, [crash(0), crash(1)])
    (old,) = column(db, "SELECT id FROM clusters")
    lab.run("reclassify", "--rules", rules(tmp_path / "rules", {"labels/bad-config.rule": CONFIG_RULE}), "--db", db)
    (new,) = column(db, "SELECT id FROM clusters")
    assert lab.sql(db, "SELECT alias, cluster_id FROM cluster_aliases") == [{"alias": old, "cluster_id": new}]
    lab.run("reclassify", "--built-in", "--db", db)
    assert lab.sql(db, "SELECT id, crashes FROM clusters") == [{"id": old, "crashes": 2}]


def test_crashes_that_differ_in_one_tested_value_are_judged_apart(db, tmp_path):
    """Each comes twice, and so the second time from memory. Some values differ only in where one ends."""
    differences = {"host = 'ab'": {"host": "ab"}, "host = 'a' AND program = 'b'": {"host": "a", "program": "b"},
                   "message = 'null'": {"message": "null"}, "cpu = 0": {"cpu": 0}, "cpu = 256": {"cpu": 256},
                   "target = '0x10'": {"features": {"target": "0x10"}}, "time > '2026'": {"time": "2026-03-01"},
                   "stack = '|a|b|'": {"frames": [frame("a"), frame("b")]}, "stack = '|ab|'": {"frames": [frame("ab")]},
                   "labels LIKE '%east%'": {"labels": {"region": "east"}}}
    files = {f"tags/t{number}.rule": f"when: {when}\n" for number, when in enumerate(differences)}
    records = [crash(number, **fields) for number, fields in enumerate([{}, *differences.values()] * 2)]
    load(db, records, "--rules", rules(tmp_path / "rules", files))
    assert [record["tags"] for record in exported(db)] == [[], *([f"t{n}"] for n in range(len(differences)))] * 2
