"""Reclassifying more crashes than one short transaction holds."""

import contextlib
import random
import shutil
import sqlite3

import pytest

import lab
from records import crash, id_of, load, rules

RELABEL = {"labels/renamed.rule": "when: 1\npriority: 1\n"}
RULE_SETS = [
    RELABEL,
    {"skip.list": "signature-functions: 1\n"},
    {"skip.list": "c0\nc1\n"},
    {"labels/local.rule": "when: host = 'h0'\npriority: 1\n"},
    {"tags/known.rule": "when: stack GLOB '|a[01]|*'\nsignature: known issue\n"},
    {},
]


def select(db, query):
    with contextlib.closing(sqlite3.connect(db)) as connection:
        return connection.execute(query).fetchall()


@pytest.fixture(scope="module")
def crowded(tmp_path_factory):
    """A database whose crashes are too many to change in one step."""
    db = tmp_path_factory.mktemp("crowded") / "test.db"
    load(db, [crash(f"crowd{n}", "crowd", program="crowd") for n in range(1600)])
    return db


def story_crash(chance, name):
    return crash(name, *(f"{letter}{chance.randrange(count)}" for letter, count in zip("abcd", (3, 1, 2, 2))),
                 host=f"h{chance.randrange(2)}", time=f"2026-03-{1 + name // 10:02}", build_id=f"{name // 20:040}")


def results(db):
    """All that users see of the story's crashes, but for where the id of a divided cluster leads."""
    ours = "signature NOT LIKE '%crowd%'"
    clusters = f"SELECT id FROM clusters WHERE {ours}"
    return {
        "crashes": select(db, f"SELECT id, label, symbol, cluster_id FROM crashes WHERE {ours} ORDER BY id"),
        "tags": select(db, "SELECT * FROM tags WHERE tag NOT LIKE 'crowd%' ORDER BY 1, 2"),
        "clusters": select(db, f"SELECT * FROM clusters WHERE {ours} ORDER BY id"),
        "days": select(db, f"SELECT * FROM daily_counts WHERE cluster_id IN ({clusters}) ORDER BY 1, 2, 3"),
        "aliases": select(db, f"SELECT alias, cluster_id IN ({clusters}) FROM cluster_aliases WHERE {ours} ORDER BY 1"),
        "trail": select(db, "SELECT DISTINCT cluster_id, summary FROM trail WHERE kind != 'reopening' ORDER BY 1, 2"),
        "integrity": select(db, "PRAGMA integrity_check"),
        "drafts": select(db, "SELECT name FROM sqlite_master WHERE name LIKE '%draft%'"),
    }


@pytest.mark.parametrize("seed", range(3))
def test_many_crashes_take_decisions_merges_and_splits_along_as_a_few_do(db, crowded, tmp_path, seed):
    chance = random.Random(seed)
    large = shutil.copy(crowded, tmp_path / "large.db")
    names = []
    for step in range(3):
        records = [story_crash(chance, len(names) + n) for n in range(20)]
        names += range(len(names), len(names) + 20)
        load(db, records)
        load(large, records)
        for kind in ("triage", chance.choice(["merge", "split"]), "triage"):
            first, second = (select(db, f"SELECT cluster_id FROM crashes WHERE id = '{id_of(name)}'")[0][0]
                             for name in chance.sample(names, 2))
            words = {"triage": [chance.choice(["resolved", "ignored"])], "merge": [second], "split": []}[kind]
            for each in (db, large):
                lab.run(kind, first, *words, "--db", each, status=None)
        files = {**chance.choice(RULE_SETS), f"tags/crowd{step}.rule": "when: program = 'crowd'\n"}
        for each in (db, large):
            lab.run("reclassify", "--rules", rules(tmp_path / f"rules{step}", files), "--db", each)
        assert results(large) == results(db), (step, files)
        assert results(large)["integrity"] == [("ok",)]
