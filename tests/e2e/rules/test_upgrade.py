"""An upgrade changes most signatures, and that is no news.

shop-format-1.db.xz is what version 0.1.0 stored of BUGS in victims/shop.cc, built with `g++ -O2 -g`, and of
`logged_check` in victims/last_words.c. It has no specimens, and every cluster is resolved with a note and a ticket.
"""

import contextlib
import lzma
import sqlite3
from pathlib import Path

import pytest

import lab
from freeze_database import DECISIONS, thaw
from packing import eventually
from records import column, crash
from service import Service

BUGS = [(owner, method) for owner in ("Catalog", "Basket")
        for method in ("append", "timeout", "charge", "evict", "odd")]


@pytest.fixture
def old(db):
    db.write_bytes(lzma.decompress(Path(__file__).with_name("shop-format-1.db.xz").read_bytes()))
    return db


@pytest.fixture(scope="module")
def cores(tmp_path_factory):
    """Of the same bugs, in a later build."""
    folder = tmp_path_factory.mktemp("shop")
    shop = lab.build("shop.cc", folder / "shop", "g++ -O1 -std=c++17 -g -DNEXT_RELEASE")
    for bug in BUGS:
        lab.dump([shop, *bug], folder / "cores" / "-".join(bug))
    lab.dump([lab.build("last_words.c", folder / "words"), "logged_check"], folder / "cores" / "logged")
    return folder / "cores"


def test_ids_and_decisions_outlast_it(old):
    decisions, ids = lab.sql(old, DECISIONS), column(old, "SELECT id FROM clusters")
    lab.run("reclassify", "--db", old)
    assert set(ids) - set(column(old, "SELECT id FROM clusters"))
    assert lab.sql(old, DECISIONS) == decisions
    for cluster_id in ids:
        lab.run("show", cluster_id, "--db", old)


def test_a_known_bug_joins_its_old_crashes_although_they_lack_facts(old, cores):
    for cluster_id in column(old, "SELECT id FROM clusters"):
        lab.run("triage", cluster_id, "open", "--db", old)
    lab.run("ingest", cores, "--fail-on-new", "--db", old)
    assert column(old, "SELECT crashes FROM clusters") == [2] * (len(BUGS) + 1)
    assert column(old, "SELECT count(*) FROM clusters WHERE ticket IS NULL") == [0]
    assert column(old, "SELECT message FROM crashes WHERE symbol = 'logged_check' AND analyzer = 1") == [
        "Check failed: n == 7"]


def test_the_webhook_tells_only_of_a_bug_that_is_new(old, cores, mock):
    mock.fault = lambda handler: handler.answer(200, "ok")
    for cluster_id in column(old, "SELECT id FROM clusters"):
        lab.run("triage", cluster_id, "open", "--db", old)
    with Service(old, "--webhook", mock.url) as service:
        *_, new = service.api("POST", "/records", [*lab.analyze_all(sorted(cores.iterdir())), crash(0)])["crashes"]
        eventually(lambda: service.sql("SELECT 1 FROM notices WHERE status = 'delivered'"))
        assert service.sql("SELECT kind, cluster_id FROM notices") == [["new", new["cluster_id"]]]


def test_a_resolved_bug_that_comes_back_still_regresses(old, cores):
    lab.run("ingest", cores / "Basket-charge", "--db", old)
    assert lab.sql(old, "SELECT signature, crashes FROM clusters WHERE state != 'resolved'") == [
        {"signature": "abort: @::charge | @::run | main".replace("@", "(anonymous namespace)::Basket"), "crashes": 2}]


def test_one_specimen_shows_for_every_crash_which_functions_never_return(db, cores):
    lab.run("ingest", cores / "Catalog-charge", cores / "Basket-charge", "--db", db)
    signatures = column(db, "SELECT signature FROM crashes ORDER BY number")
    with contextlib.closing(sqlite3.connect(db)) as raw:
        raw.executescript("UPDATE frame SET noreturn = NULL; UPDATE crash_detail SET analyzer = 1;"
                          "DELETE FROM specimen WHERE crash = 2")
    lab.run("reclassify", "--db", db)
    assert column(db, "SELECT DISTINCT symbol FROM crashes") == ["stop"]
    with contextlib.closing(sqlite3.connect(db)) as raw:
        raw.executescript("UPDATE state SET specimens_outdated = 1")
    lab.run("reclassify", "--db", db)
    assert column(db, "SELECT signature FROM crashes ORDER BY number") == signatures


def test_specimens_whose_binaries_are_gone_lose_nothing(db):
    frozen = thaw(1, db)
    lab.run("reclassify", "--db", db)
    assert lab.sql(db, DECISIONS) == frozen["decisions"]
    assert [lab.functions(record) for record in lab.rows("export", "--db", db)] == [
        lab.functions(record) for record in frozen["records"]]
