"""Search, in the command, the API and the pages."""

import contextlib
import json
import sqlite3
from urllib.parse import urlencode

import pytest

import lab
from freeze_database import thaw
from live_pages import listed, page, words
from records import crash, id_of, load
from service import Service, eventually

BUILD = "3f2a9c41d07be5a6c8d94e1f0b7a2c3d4e5f6a7b"
ABORT = {"signal": "SIGABRT", "si_code": "SI_TKILL", "features": {"aborted": True, "sender": "self"}}


def frame(function, file=None, line=None, module="leaf"):
    return {"module": module, "function": function, "file": file, "line": line, "trust": "cfi"}


def crashes():
    """Each one's id is that of its name."""
    serve = [frame("leaf::Server::serve", "src/server.cc", 90), frame("main", "src/main.cc", 7)]
    libc = [frame(name, module="libc.so.6") for name in ("abort", "malloc_printerr", "_int_free")]
    return [crash(name, "f", host="web-1") | fields for name, fields in {
        "freed": {**ABORT, "frames": [*libc, frame("leaf::Store::evict", "src/store.cc", 56), *serve],
                  "message": "double free or corruption (fasttop) of order 77123 at 0x7f31c0de1000"},
        "thrown": {**ABORT, "frames": [frame("leaf::Store::grow", "src/store.cc", 567), *serve],
                   "exception": "std::bad_alloc", "labels": {"pod": "cart-x7k2"}},
        "asserted": {**ABORT, "frames": [frame("leaf::Index::find", "src/index.cc", 31), *serve],
                     "message": "leaf: src/index.cc:31: int leaf::Index::find(int): Assertion `slot < size_' failed."},
        "bus": {"signal": "SIGBUS", "si_code": "BUS_ADRERR", "build_id": BUILD, "culprit": "pages[index]",
                "frames": [frame("leaf::Map::read"), frame("leaf::Index::find"), *serve,
                           frame("step", module="libunwind.so.8")]},
    }.items()]


def cluster_of(db, name):
    return lab.sql(db, f"SELECT cluster_id FROM crashes WHERE id = '{id_of(name)}'")[0]["cluster_id"]


def search(db, text):
    return lab.rows("search", "--db", db, "-", input=text)


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    db = tmp_path_factory.mktemp("search") / "search.db"
    load(db, crashes())
    lab.run("import", "hosts", "-", "--db", db, input="host\nweb-1\nquiet-db-17\n")
    lab.run("triage", cluster_of(db, "thrown"), "--note", "only in the nightly run", "--ticket", "OPS-4711", "--db", db)
    with Service(db) as service:
        eventually(lambda: service.get("/search?q=main")["unindexed"] == 0)
        yield service


def results(service, text):
    return service.get("/search?" + urlencode({"q": text}))["results"]


@pytest.mark.parametrize("text, name, field", [
    ("malloc_printerr", "freed", "function"), ("store.cc:56", "freed", "source"), ("Double FREE", "freed", "message"),
    ("77123", "freed", "message"), ("bad_alloc", "thrown", "exception"), ("libunwind", "bus", "module"),
    ("SIGBUS", "bus", "signal"), (BUILD[:12], "bus", "build_id"), ("pages[index]", "bus", "culprit"),
    ("pod=cart-x7", "thrown", "labels"), ("nightly", "thrown", "note"), ("ops-4711", "thrown", "ticket"),
    ("x7", "thrown", "labels"), ("leaf::Store::grow(unsigned long, bool)", "thrown", "signature")])
def test_anything_in_a_crash_finds_its_cluster_and_says_what_matched(fleet, text, name, field):
    (hit,) = results(fleet, text)
    assert (hit["id"], hit["exact"], hit["matches"][0]["field"]) == (cluster_of(fleet.db, name), True, field)
    assert hit["matches"][0]["crash_id"] == (None if field in ("note", "ticket") else id_of(name))
    assert [row["id"] for row in fleet.get("/crashes?" + urlencode({"q": text}))["crashes"]] == [id_of(name)]


@pytest.mark.parametrize("text, name", [
    ("Jan  2 10:00:01 web-9 leaf[4711]: leaf: /build/src/index.cc:33: int leaf::Index::find(int): "
     "Assertion `slot < size_' failed.", "asserted"),
    ("terminate called after throwing an instance of 'std::bad_alloc'\n  what():  std::bad_alloc", "thrown"),
    ("#0  0x00007f31c0a8b4 in leaf::Map::read (this=0x0, evict=3) at ../map.cc:12\n"
     "#1  0x000055d0 in leaf::Index::find (slot=1)\n#2  leaf::Server::serve () at src/server.cc:90", "bus"),
    ("./leaf(_ZN4leaf5Store5evictEv+0x1f)[0x55d0]\n./leaf(main+0x20)[0x55d1]", "freed")])
def test_a_pasted_log_line_or_backtrace_finds_its_cluster(fleet, text, name):
    cluster = cluster_of(fleet.db, name)
    assert results(fleet, text)[0]["id"] == cluster
    assert page(fleet, "/search", q=text).split('href="/clusters/')[1].startswith(cluster)


def test_the_command_the_api_and_the_page_agree(fleet):
    assert search(fleet.db, "store.cc") == results(fleet, "store.cc") and len(results(fleet, "store.cc")) == 2
    assert [row["host"] for row in search(fleet.db, "t-db-1")] == ["quiet-db-17"]
    assert 'href="/hosts/quiet-db-17"' in page(fleet, "/search", q="t-db-1")
    assert "messagedouble free or corruption" in words(page(fleet, "/search", q="double free"))
    assert [row[0] for row in listed(fleet, "/crashes", q="double free")] == [id_of("freed")]
    assert results(fleet, '"zebra" OR % NEAR(*') == results(fleet, "%") == []
    (row,) = lab.rows("clusters", "--search", "SIGBUS", "--db", fleet.db)
    assert row["id"] == cluster_of(fleet.db, "bus")


def test_a_redacting_service_neither_shows_nor_matches_a_message(db):
    load(db, crashes())
    assert search(db, "77123")
    with Service(db, "--redact") as service:
        assert results(service, "77123") == [] and listed(service, "/crashes", q="77123") == []
        assert service.get("/crashes?q=77123")["crashes"] == []
        assert "Nothing matches" in page(service, "/search", q="77123")
        assert "fasttop" not in json.dumps(results(service, "free")) and results(service, "malloc_printerr")
        for table in "search_text", "SEARCH_TRIGRAM('77123')", "main.search_trigram_data":
            assert service.request("GET", "/api/v1/sql?" + urlencode({"q": f"SELECT * FROM {table}"})).status == 400


def test_the_index_follows_a_merge_and_keeps_no_trace_of_a_deleted_crash(db):
    twin = crashes()[0] | {"id": id_of("twin"), "message": "double free or corruption (out)"}
    load(db, [*crashes(), twin])
    assert search(db, "fasttop")[0]["crashes"] == 2
    lab.run("delete", "--where", f"id = '{id_of('freed')}'", "--db", db)
    stored = b"".join(file.read_bytes() for file in db.parent.glob(f"{db.name}*") if file.is_file())
    with contextlib.closing(sqlite3.connect(db)) as connection:
        connection.execute("CREATE VIRTUAL TABLE temp.trigrams USING fts5vocab(main, search_trigram, row)")
        terms = {term for term, in connection.execute("SELECT term FROM trigrams")}
    assert b"fasttop" not in stored and "771" not in terms and "bus" in terms and search(db, "fasttop") == []
    assert search(db, "malloc_printerr")[0]["matches"][0]["crash_id"] == id_of("twin")

    lab.run("merge", cluster_of(db, "bus"), cluster_of(db, "thrown"), "--db", db)
    assert [hit["id"] for hit in search(db, "SIGBUS bad_alloc") if hit["exact"]] == [cluster_of(db, "bus")]


def test_a_database_of_the_first_format_can_be_searched(db):
    thaw(1, db)
    (row,) = lab.sql(db, """SELECT cluster_id, file || ':' || line AS place FROM frames JOIN crashes ON id = crash_id
                            WHERE line IS NOT NULL LIMIT 1""")
    assert row["cluster_id"] in [hit["id"] for hit in lab.rows("search", row["place"], "--limit", 100, "--db", db)]
