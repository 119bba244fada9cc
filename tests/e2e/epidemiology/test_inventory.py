"""`import hosts` and `import profile`, on files as people really save them."""

import json
import socket
import subprocess

import lab
import pytest
import records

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
    "pasted": ("```csv\n" + CLEAN.replace("Zen ", "Zen\u00a0") + "Total,,,,160,3.5,\n```\n").encode(),
    "summed": (CLEAN + '"TOTAL",,,,160,3.5,\nGrand Total,,,,160,3.5,\n').encode(),
    "joined": (CLEAN + CLEAN).encode(),
    "typed": ('Hostname | Start | End | CPU Model | vCPUs | Weight | Region\n'
              '"web-1" | 5 Jan 2026 | 2026/02/20 | Zen 3 | 64.0 | 1.5 | "Zürich"\n'
              'web-2 | 17.01.2026 | N/A | Zen 4 | 96 | 2 | east').encode(),
    "json lines": "".join(json.dumps(each) + "\n" for each in OBJECTS).encode(),
    "json array": json.dumps(OBJECTS, indent=2).encode(),
}


def load(db, text, *options, kind="hosts", **run_options):
    path = db.with_name("input.txt")
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return lab.run("import", kind, path, "--db", db, *options, **run_options)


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


PERF_CHAINS = """\
# ========
worker 3 31349 [001]  3973.491156:     300 cycles:ppp:
\t            90f0 ns::parse<int>+0x360 (/opt/bin/a_long_server_name)
\t            e3da main+0x78a (/opt/bin/a_long_server_name)

worker 3 31349 [001]  3973.491406:     100 cycles:ppp:
\t            90f0 raise+0x10 (/lib/libc.so.6)
\t            e3da serve(char const*) const+0x1a (/opt/bin/a_long_server_name (deleted))

worker 3 31349 [001]  3973.491656:     900 cycles:ppp:
\tffffffff8170ea4e mmap_region+0x9ce ([kernel.kallsyms])
\t            e3da main+0x78a (/opt/bin/a_long_server_name)
"""
PERF_FLAT = """\
 a_long_server_n 31377/31378  3975.191048:  750 cpu-clock:  55e892c255b3 ns::parse+0x180 (/opt/bin/a_long_server_name)
 a_long_server_n 31377/31378  3975.205615:  250 cpu-clock:  55e892c255c9 serve.isra.0+0x19 (/opt/bin/a_long_server_name)
"""
FOLDED = "\ufeffa_long_server_name;main;ns::parse(int) 30\r\na_long_server_name;main;serve 10\r\n" \
         "a_long_server_name;main;sys_read_[k] 99\r\n"


def profile(db):
    return [tuple(row.values()) for row in lab.sql(db, "SELECT program, symbol, share FROM profiles ORDER BY 3 DESC")]


@pytest.mark.parametrize("text", [PERF_CHAINS, PERF_FLAT, FOLDED], ids=["chains", "flat", "folded"])
def test_a_profile_names_symbols_as_crashes_do(db, text):
    load(db, text, kind="profile")
    assert profile(db) == [("a_long_server_name", "ns::parse", 0.75), ("a_long_server_name", "serve", 0.25)]


def test_a_bad_profile_is_named_and_changes_nothing(db):
    load(db, "server;parse 1\n", kind="profile")
    assert "input.txt:2: neither" in load(db, "server;serve 1\nwhat is this\n", kind="profile", status=1).stderr
    assert "perf script" in load(db, "PERFILE2h\n", kind="profile", status=1).stderr
    assert profile(db) == [("server", "parse", 1)]


def test_shares_of_crashes_stand_beside_shares_of_cycles_for_the_hosts_model(db):
    records.load(db, [records.crash(n, "parse" if n else "serve", host="h", cpu_model="Zen") for n in range(4)])
    assert [each["cycle_share"] for each in lab.rows("show", "h", "--db", db)[0]["symbols"]] == [None, None]
    load(db, "main;parse 1\nmain;serve 1\n", "--program", "server", kind="profile")
    load(db, "main;parse 1\nmain;idle 9\n", "--program", "server", "--cpu-model", "Zen", kind="profile")
    assert [(each["symbol"], each["crash_share"], each["cycle_share"])
            for each in lab.rows("show", "h", "--db", db)[0]["symbols"]] == [("parse", 0.75, 0.1), ("serve", 0.25, 0)]
    cluster = lab.rows("clusters", "--db", db)[0]["id"]
    assert "75.0%      10.0%  parse" in lab.run("show", cluster, "--db", db).stdout


@pytest.mark.plain_only
def test_real_perf_output_is_read(db, tmp_path):
    (tmp_path / "spin.c").write_text("volatile long n; __attribute__((noinline)) void spin(void) "
                                     "{ while (n++ < 100000000); } int main(void) { spin(); return 0; }")
    binary, data = lab.build(tmp_path / "spin.c", tmp_path / "a_long_program_name"), tmp_path / "perf.data"
    try:
        subprocess.run(["perf", "record", "-q", "-N", "-g", "-e", "cpu-clock:u", "-o", data, binary], check=True)
    except (OSError, subprocess.CalledProcessError):
        pytest.skip("needs perf, and a kernel that lets it sample")
    script = subprocess.run(["perf", "script", "-i", data], check=True, stdout=subprocess.PIPE, env=lab.environment())
    load(db, script.stdout, kind="profile")
    assert profile(db)[0][:2] == ("a_long_program_name", "spin")
