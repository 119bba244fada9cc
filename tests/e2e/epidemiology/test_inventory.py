"""`import hosts`, on files as people really save them."""

import json
import socket

import lab
import pytest

CLEAN = ("host,from,until,cpu_model,cpus,weight,region\n"
         "web-1,2026-01-05T00:00:00Z,2026-02-20T00:00:00Z,Zen 3,64,1.5,Zürich\n"
         "web-2,2026-01-17T00:00:00Z,,Zen 4,96,2,east\n")
ROWS = [
    {"host": "web-1", "from": "2026-01-05T00:00:00Z", "until": "2026-02-20T00:00:00Z", "cpu_model": "Zen 3", "cpus": 64,
     "weight": 1.5, "price": None, "labels": '{"region":"Zürich"}'},
    {"host": "web-2", "from": "2026-01-17T00:00:00Z", "until": None, "cpu_model": "Zen 4", "cpus": 96,
     "weight": 2, "price": None, "labels": '{"region":"east"}'},
]
OBJECTS = [{**row, "labels": json.loads(row["labels"])} for row in ROWS]
SPELLINGS = {
    "clean": CLEAN.encode(),
    "windows": b"\xef\xbb\xbf" + CLEAN.replace("\n", "\r\n").encode(),
    "old mac": CLEAN.replace("\n", "\r").encode(),
    "unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "semicolons": CLEAN.replace(",", ";").replace("1.5", "1,5").encode(),
    "title and blanks": ("Hosts, all regions\n\n" + CLEAN.replace("\nweb-2", "\n,,,,,,\n\n# new\nweb-2")).encode(),
    "summed": (CLEAN + '"TOTAL",,,,160,3.5,\nGrand Total,,,,160,3.5,\n').encode(),
    "joined": (CLEAN + CLEAN).encode(),
    "typed": ('Hostname, Start, End, CPU Model, vCPUs, Weight, Region\n'
              '"web-1", 5 Jan 2026, 2026/02/20, Zen 3, 64.0, 1.5, "Zürich"\n'
              'web-2, 17.01.2026, N/A, Zen 4, 96, 2, east').encode(),
    "json lines": "".join(json.dumps(each) + "\n" for each in OBJECTS).encode(),
    "json array": json.dumps(OBJECTS, indent=2).encode(),
}


def load(db, text, *options, **run_options):
    path = db.with_name("input.txt")
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return lab.run("import", "hosts", path, "--db", db, *options, **run_options)


def inventory(db):
    return lab.sql(db, 'SELECT * FROM inventory ORDER BY host, "from"')


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_reads_alike(db, spelling):
    load(db, SPELLINGS[spelling])
    assert inventory(db) == ROWS


@pytest.mark.parametrize("row, complaint", [
    ("web-3,soon,,,,,", "from: "),
    ("web-3,01/02/2026,,,,,", "01/02/2026"),
    ("web-3,2026-02-01,2026-01-01,,,,", "ends before it begins"),
    ("web-3,,,,many,,", "cpus 'many' is not a number"),
    ("web-3,,,,2×16,,", "not a number"),
    ("web-3,,,,8 16,,", "not a number"),
    ("web-3,,,,,1½,", "not a number"),
    ("web-3,,,,,−1,", "not a number"),
    ("web-3,,,,0.5,,", "not a whole number"),
    ("web-3,,,,,-1,", "weight '-1'"),
    ('web-3,,,,,"1,234",', "two ways"),
    (",2026-02-01,,,,,", "names no host"),
    ("web-3,,,Xeon, Gold,8,1,east", "8 cells under a header of 7"),
    ('web-3,,,"Xeon', "quote"),
    ("web-1,2026-02-01,,,,,", "web-1 is also at"),
    ("web-3,,,\udce9,,,", "not UTF-8"),
])
def test_a_bad_row_is_named_and_changes_nothing(db, row, complaint):
    load(db, "host\nold\n")
    stderr = load(db, (CLEAN + row).encode(errors="surrogateescape"), "--replace", status=1).stderr
    assert "input.txt:4: " in stderr and complaint in stderr
    assert [each["host"] for each in inventory(db)] == ["old"]


@pytest.mark.parametrize("text, complaint", [("", "no header"), ("a,b\n1,2\n", "'host'"), ("host\n", "lists no hosts"),
                                             ("host;weight\na;1.200\n", "two ways"),
                                             ('{"host": "a"}\n{"host": ', "input.txt:2: bad JSON")])
def test_a_file_that_is_no_inventory_makes_no_database(db, text, complaint):
    assert complaint in load(db, text, status=1).stderr
    assert not db.exists()


def test_prices_are_read_with_their_signs_and_separators(db):
    prices = {"$1,250.5": 1250.5, "1.250,5 €": 1250.5, "£ 0,125": 0.125, "1\u202f250,75": 1250.75, "1'250": 1250,
              "1,200,000": 1200000, "2.125": 2.125, "1e-05": 0.00001, ".5": 0.5}
    load(db, "host\tprice\n" + "".join(f"h{number}\t{text}\n" for number, text in enumerate(prices)))
    assert [row["price"] for row in inventory(db)] == list(prices.values())


def test_importing_again_updates_rows(db):
    load(db, CLEAN)
    load(db, "host,from,until\nweb-2,2026-01-17,2026-03-01\nweb-2,2026-03-02,\n")
    assert [(row["host"], row["until"]) for row in inventory(db)] == [
        ("web-1", "2026-02-20T00:00:00Z"), ("web-2", "2026-03-01T00:00:00Z"), ("web-2", None)]


@pytest.mark.parametrize("kind, text", [("hosts", b"host\na\n,b\n"), ("profile", b"a;f 1\na;g 1\nwhat\n")])
def test_standard_input_may_be_a_socket_and_is_named_in_words(db, kind, text):
    ours, theirs = socket.socketpair()
    with ours, theirs:
        ours.sendall(text)
        ours.shutdown(socket.SHUT_WR)
        assert "standard input:3: " in lab.run("import", kind, "-", "--db", db, stdin=theirs, status=1).stderr


def nodes(*names):
    return json.dumps({"apiVersion": "v1", "kind": "List", "items": [{
        "kind": "Node",
        "metadata": {"name": name, "creationTimestamp": "2025-01-05T10:00:00Z", "uid": "7",
                     "annotations": {"last-applied": "x" * 9000},
                     "labels": {"kubernetes.io/hostname": name, "topology.kubernetes.io/zone": "eu-1a", "pool": "web"}},
        "status": {"capacity": {"cpu": "16", "memory": "64Gi"}, "nodeInfo": {"kernelVersion": "6.1.0"},
                   "conditions": [{"type": "Ready"}]},
    } for name in names]}, indent=4)


def test_kubernetes_nodes_are_an_inventory_and_those_that_go_end(db):
    lab.run("import", "hosts", "-", "--db", db, input=nodes("a", "b"))
    assert inventory(db)[0] == {
        "host": "a", "from": "2025-01-05T10:00:00Z", "until": None, "cpu_model": None, "cpus": 16,
        "weight": 16, "price": None, "labels": '{"kernel":"6.1.0","pool":"web","zone":"eu-1a"}'}
    assert lab.rows("import", "hosts", "-", "--current", "--db", db, input=nodes("b", "c")) == [{"rows": 2, "ended": 1}]
    assert [row["until"] is None for row in inventory(db)] == [False, True, True]
